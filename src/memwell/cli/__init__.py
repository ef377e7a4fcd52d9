"""The `memwell` command. Agents start it in every window, so this module loads nothing that serving can do without."""

import io
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memwell.errors import InvalidInput, MemwellError, NotFound
from memwell.log import log
from memwell.text.sanitize import sanitize

_SERVER_FLAGS = {"--db", "--tools", "--remote"}
_VECTOR_FLAGS = {"--working-dir", "--memory-limit"}


def main() -> int:
    _use_utf8()
    # Unwinding closes the database, which the default action would skip.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.argv[1:2] == ["archive"] and all(word.startswith("-") for word in sys.argv[2:3]):
        from memwell.agents.archiving import lower_priority

        lower_priority()
    return run(sys.argv[1:])


def run(arguments: Sequence[str]) -> int:
    """Do what the arguments ask, and return the exit code."""
    try:
        code = _dispatch(arguments)
        # A full disk or a closed pipe may show only when the last bytes go out.
        sys.stdout.flush()
    except NotFound as error:
        hint = ". `memwell search` and `memwell list` show ids." if error.args == NotFound().args else ""
        return _fail(f"{error}{hint}")
    except MemwellError as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return _fail("Interrupted.")
    except BrokenPipeError:
        return _fail("The output was closed before all of it was written.")
    except OSError as error:
        cause = f"{error.filename or 'Input or output failed'}: {error.strerror or error}"
        return _fail(f"{cause}. Check the path, its permissions and the free space, and try again.")
    except Exception as error:  # noqa: BLE001 - a person needs the next step, and only a report needs the traceback
        import traceback

        log("debug", "command_crashed", traceback=traceback.format_exc())
        return _fail(
            f"This is a fault in Memwell ({type(error).__name__}: {str(error)[:300]}). "
            "Run the command with MCP_LOG_LEVEL=debug for the details, and report them."
        )
    return code


def _dispatch(arguments: Sequence[str]) -> int:
    if list(arguments[:1]) == ["--plugin"]:
        return _serve_plugin(arguments[1:])
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    if _VECTOR_FLAGS.intersection(words) and words[0].startswith("-") and {"--help", "-h"}.isdisjoint(words):
        from memwell.cli.working_dir import accept, read_flags

        flags = read_flags(words)
        if "--working-dir" in flags:
            accept(Path(flags["--working-dir"]))
        return _serve(flags)
    flags = dict(zip(words[::2], words[1::2], strict=False))
    is_plain = 2 * len(flags) == len(words) and not any(value.startswith("-") for value in flags.values())
    if is_plain and flags.keys() <= _SERVER_FLAGS:
        return _serve(flags)

    from memwell.cli.app import run_command

    return run_command(arguments)


def _serve(flags: Mapping[str, str]) -> int:
    # Our matrices are too small for more threads, each of which takes time to start and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from memwell.agents.archiving import keep_current
    from memwell.agents.nightly import catch_up_soon
    from memwell.mcp.stdio import serve
    from memwell.settings import SettingsSource

    if "--remote" in flags and "--db" in flags:
        raise InvalidInput("Give either --remote or --db. With --db, the team's server is not used.")
    variables = {"MCP_MEMORY_TOOLS": flags.get("--tools"), "MCP_MEMORY_LIMIT": flags.get("--memory-limit")}
    variables["MCP_MEMORY_PROJECT_DIR"] = flags.get("--working-dir")
    source = SettingsSource(db_path=flags.get("--db"), flags=variables)
    if sys.stdin and sys.stdin.isatty():
        print("This MCP server waits for a client. Ctrl+C stops it; `memwell --help` lists commands.", file=sys.stderr)
    if not (flags.get("--remote") or source.current().team) or source.current().db_path.exists():
        catch_up_soon(source)
    keep_current(source)
    serve(source, flags.get("--remote"))
    return 0


def _serve_plugin(arguments: Sequence[str]) -> int:
    """Claude Code starts a plugin's server as well as a registered one, and would then list every tool twice."""
    from memwell.agents.setup.claude import has_own_server
    from memwell.settings import SettingsSource

    if not has_own_server(SettingsSource()):
        return _dispatch(arguments)

    from memwell.mcp import idle

    idle.serve()
    return 0


def _use_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="surrogatepass")


def _fail(message: str) -> int:
    try:
        sys.stdout.flush()
    except OSError:
        # Python flushes once more as it exits, and would print the same error as a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    with suppress(OSError):
        print("Error:", *sanitize(message).splitlines(), file=sys.stderr)
    return 1
