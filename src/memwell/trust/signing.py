"""Ed25519 signatures, which show that a memory's text is what its writer stored."""

import base64
import hashlib
import json
import os
import tempfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from memwell.errors import InvalidInput
from memwell.records import Envelope, Memory, Scope
from memwell.text.times import to_iso, to_millis

Reason = Literal["ok", "unsigned", "content_mismatch", "bad_signature", "untrusted"]

_PEM = serialization.Encoding.PEM


class Signer:
    """This machine's key, which is created on first need."""

    def __init__(self, key_dir: Path) -> None:
        path = key_dir / "keys" / "ed25519.key"
        try:
            if not path.exists():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
                _create(path, Ed25519PrivateKey.generate().private_bytes(_PEM, *plain), 0o600)
            self._key = _private_key(path)
            public = self._key.public_key().public_bytes(_PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
            if not path.with_suffix(".pub").exists():
                _create(path.with_suffix(".pub"), public, 0o644)
        except (OSError, ValueError) as error:
            raise InvalidInput(
                f"The signing key {path} cannot be used ({getattr(error, 'strerror', 'it is no plain Ed25519 key')}). "
                "Nothing was written. Mend it, change MCP_MEMORY_KEY_DIR, or unset MCP_SIGN_MEMORIES."
            ) from error
        self._pubkey = public.decode()

    def __call__(self, memory: Memory) -> Envelope:
        signature = self._key.sign(message(memory))
        return Envelope(_content_hash(memory), base64.b64encode(signature).decode(), self._pubkey)


def _create(path: Path, data: bytes, mode: int) -> None:
    """Create the file atomically. If several processes try at once, the first one's file is kept."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(mode)
        with suppress(FileExistsError):
            path.hardlink_to(draft)


def _private_key(path: Path) -> Ed25519PrivateKey:
    with suppress(TypeError, UnsupportedAlgorithm):
        key = serialization.load_pem_private_key(path.read_bytes(), None)
        if isinstance(key, Ed25519PrivateKey):
            return key
    raise ValueError(path)


def _content_hash(memory: Memory) -> str:
    return hashlib.sha256(memory.content.encode()).hexdigest()


def message(memory: Memory, spellings: str | None = None) -> bytes:
    """The bytes that are signed. `spellings` is JSON with the fields as an imported signature spelt them."""
    created_at = to_iso(memory.created_at)
    fields = {
        "agent_id": memory.agent_id,
        "content_hash": _content_hash(memory),
        "created_at": created_at,
        "namespace": memory.namespace or None,
        "scope": memory.scope,
        "signed_at": created_at,
        "valid_from": created_at,
    }
    fields |= {
        name: value for name, value in json.loads(spellings or "{}").items() if _agrees_with_row(memory, name, value)
    }
    given = {name: value for name, value in fields.items() if value is not None}
    return json.dumps(given, ensure_ascii=False, separators=(",", ":")).encode()


def _agrees_with_row(memory: Memory, name: str, spelling: str | None) -> bool:
    """A stored spelling is used only if it agrees with the row. Otherwise it could hide a change to the row."""
    match name:
        case "created_at":
            return to_millis(spelling or "") == memory.created_at
        case "namespace":
            return (spelling or "") == memory.namespace
        case "scope":
            return spelling not in get_args(Scope)
    return name in ("signed_at", "valid_from")


def key_bytes(pem: bytes) -> bytes | None:
    """None if `pem` holds no public Ed25519 key."""
    with suppress(ValueError, UnsupportedAlgorithm):
        key = serialization.load_pem_public_key(pem)
        if isinstance(key, Ed25519PublicKey):
            return key.public_bytes_raw()
    return None


def trusted_keys(key_dir: Path, files: Iterable[Path]) -> set[bytes]:
    """This machine's key and those in `files`. What cannot be read is skipped."""
    keys = set()
    with suppress(OSError, ValueError):
        keys.add(_private_key(key_dir / "keys" / "ed25519.key").public_key().public_bytes_raw())
    for file in (key_dir / "keys" / "ed25519.pub", *files):
        with suppress(OSError):
            if key := key_bytes(file.read_bytes()):
                keys.add(key)
    return keys


def check(memory: Memory, envelope: Envelope | None, trusted: Collection[bytes]) -> Reason:
    if not (envelope and envelope.signature and envelope.pubkey):
        return "unsigned"
    if envelope.content_hash != _content_hash(memory):
        return "content_mismatch"
    key = key_bytes(envelope.pubkey.encode())
    if key is None or key not in trusted:
        return "untrusted"
    try:
        signature = base64.b64decode(envelope.signature, validate=True)
        Ed25519PublicKey.from_public_bytes(key).verify(signature, message(memory, envelope.spellings))
    except (ValueError, InvalidSignature):
        return "bad_signature"
    return "ok"
