"""What an upgrade to the present format does and says on either engine."""

from memwell.errors import StorageError
from memwell.storage import FORMAT_VERSION
from memwell.storage.engine import Transaction


def leave_notice(tx: Transaction, name: object, found: int, copy: str) -> None:
    notice = (
        f"Upgraded {name} from format {found} to {FORMAT_VERSION}. A copy from before is kept in {copy}; "
        "`memwell migrate --drop-copy` removes it. "
        "Restart any agent or server that still runs the older Memwell, which can no longer use the store."
    )
    tx.run("UPDATE state SET notice = :notice", notice=notice)


def notice(tx: Transaction) -> str | None:
    text: str | None = tx.value("SELECT notice FROM state")
    return text


def take_notice(tx: Transaction) -> str | None:
    text = notice(tx)
    tx.run("UPDATE state SET notice = NULL")
    return text


def failure(name: object, found: int, cause: object) -> StorageError:
    return StorageError(
        f"The database {name} could not be upgraded from format {found} to {FORMAT_VERSION}, and nothing in it is "
        "lost. An upgrade needs room on the disk for a copy of the store and for its own changes. "
        f"Once the cause is mended, run `memwell migrate`. The cause: {cause}"
    )
