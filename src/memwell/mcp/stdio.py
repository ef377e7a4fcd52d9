"""The server on standard input and output."""

import gc
import io
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn, TextIO

import anyio
from pydantic import BaseModel

from memwell.errors import MemwellError, StorageError
from memwell.hook_listener import HookListener
from memwell.inference import files, tokenizer
from memwell.log import log
from memwell.mcp.limits import MAX_MESSAGE_CHARACTERS, TOO_LONG
from memwell.operations.core import takeover
from memwell.operations.runtime import Runtime
from memwell.settings import SettingsSource
from memwell.text.unicode import replace_lone_surrogates_in_json

# Closing saves only access counts, which are not worth outliving the client for.
_CLOSING_SECONDS = 5
_HANDSHAKE_SECONDS = 0.2
# Clients put a request's id before its parameters or after them.
_ID = r'"id"\s*:\s*(-?\d{1,18}|"[\w.:-]{0,100}")'
_ID_FIRST, _ID_LAST = rf"\s*{{[^{{}}]*?{_ID}", rf"{_ID}[^{{}}]*}}\s*$"


def serve(settings: SettingsSource, remote: str | None = None) -> NoReturn:
    """Answer until standard input closes or a signal arrives, and then end the process."""
    gc.disable()
    requests, wire = _take_stdin(), _take_stdout()
    if settings.named_folder:
        _enter(settings.named_folder)
    with closing(Runtime(settings, wait_for_downloads=False, remote=remote)) as runtime:
        hooks = HookListener(runtime)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: threading.Thread(target=_exit, args=(runtime, hooks)).start())
        _open(runtime)
        hooks.start()
        threading.Thread(target=runtime.rest_when_idle, daemon=True).start()
        try:
            anyio.run(_run, runtime, hooks, requests, wire)
        except* BrokenPipeError:
            log("info", "client_gone")
        _exit(runtime, hooks)


async def _run(runtime: Runtime, hooks: HookListener, requests: TextIO, wire: TextIO) -> None:
    # The SDK defines hundreds of models, of which a session uses a dozen. This saves a third of the start.
    BaseModel.model_config["defer_build"] = True
    # Imported only now, so that the setting above applies.
    from mcp.server.stdio import stdio_server

    from memwell.mcp.roots import Roots
    from memwell.mcp.server import create_server

    def moved() -> None:
        _enter(runtime.settings.start)
        hooks.follow_store()
        threading.Thread(target=_warm_up, args=[runtime], daemon=True).start()

    roots = None if runtime.settings.workspace().project else Roots(runtime.settings, moved)
    server = create_server(runtime, roots=roots)
    # What start-up made is there to stay, so the collector need never walk it.
    gc.freeze()
    # A search makes thousands of objects that it frees by itself, and need not be interrupted for them.
    gc.set_threshold(20_000)
    gc.enable()
    # The rest of the start holds the interpreter, so it waits until the client has listed the tools.
    loading = threading.Timer(_HANDSHAKE_SECONDS, _warm_up, [runtime])
    loading.daemon = True
    loading.start()
    async with stdio_server(stdin=anyio.wrap_file(requests), stdout=_Replies(wire)) as (read, write):
        await server.run(read, write, server.create_initialization_options())


def _enter(folder: Path) -> None:
    """A relative path in a tool's arguments starts at the working directory."""
    with suppress(OSError):
        os.chdir(folder)


class _Replies(anyio.AsyncFile[str]):
    """The SDK writes and then flushes, and each would take a trip to another thread."""

    async def write(self, b: Any) -> int:
        return await anyio.to_thread.run_sync(self._send, b)

    async def flush(self) -> None:
        pass

    def _send(self, text: str) -> int:
        written = self.wrapped.write(text)
        self.wrapped.flush()
        return written


class _Requests(io.TextIOWrapper):
    """The SDK would answer "Parse error" to a whole request for one character that was cut in half."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        text = super().readline(MAX_MESSAGE_CHARACTERS + 1)
        if len(text) > MAX_MESSAGE_CHARACTERS:
            return self._refused(text)
        line = text.encode(errors="surrogateescape")
        return replace_lone_surrogates_in_json(line).decode(errors="replace")

    def _refused(self, start: str) -> str:
        """Skip the rest of a message that is too long, and pass on a request that the server answers with an error."""
        end = start
        while end and not end.endswith("\n") and (more := super().readline(1 << 20)):
            end = end[-200:] + more
        found = re.match(_ID_FIRST, start[:1_000]) or re.search(_ID_LAST, end[-200:])
        call = f'"method":"tools/call","params":{{"name":"{TOO_LONG}"}}'
        return f'{{"jsonrpc":"2.0","id":{found[1] if found else 0},{call}}}\n'


def _take_stdin() -> TextIO:
    """From here on, a child process that reads standard input finds it empty, and cannot swallow a request."""
    wire = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return _Requests(os.fdopen(wire, "rb"), encoding="utf-8", errors="surrogateescape")


def _take_stdout() -> TextIO:
    """The protocol's own stream. From here on, whatever Python or native code prints goes to stderr.

    The SDK can do this too, but it gives the descriptor back while a model may still be loading.
    """
    stray = os.dup(2) if sys.stderr else os.open(os.devnull, os.O_WRONLY)
    wire = os.dup(1)
    os.dup2(stray, 1)
    return os.fdopen(wire, "w", encoding="utf-8", newline="\n")


def _open(runtime: Runtime) -> None:
    """A wrong choice of model stops the start. A missing database does not, since an agent passes on a tool's error."""
    with _logged(StorageError):
        # A large takeover lasts longer than a client waits for the handshake. Calls wait for it instead.
        is_ready = runtime.has_store and not takeover.is_due(runtime.settings.current().database)
        if is_ready and (folder := files.find(runtime.store().indexer.slot()[0].name)):
            tokenizer.begin_loading(folder)


def _warm_up(runtime: Runtime) -> None:
    with _logged(MemwellError):
        runtime.warm_up()
    # The first prompt's hook should not have to wait for this.
    import_module("memwell.operations.recall.hooks")


@contextmanager
def _logged(kind: type[MemwellError]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        log("error", "database_unavailable", reason=str(error))


def _exit(runtime: Runtime, hooks: HookListener) -> NoReturn:
    hooks.close()
    closer = threading.Thread(target=runtime.close)
    closer.start()
    closer.join(_CLOSING_SECONDS)
    # An ordinary exit would wait for threads that cannot be interrupted: the reader of stdin, and a model's loader.
    os._exit(0)
