"""The records of a Claude Code transcript, as turns."""

import re
from collections.abc import Iterable, Iterator

from memwell.clients.core.payload import Payload
from memwell.clients.core.transcripts import Reading, Turn, edited, ran, said, time_of, without_tags

# Claude Code puts these blocks into a turn, though neither the user nor the agent wrote them.
_INSERTED = (
    "system-reminder|command-(?:name|message|args)|(?:local-command|bash)-(?:stdout|stderr|caveat|input)"
    "|task-notification|ide_selection|ide_opened_file|ide_diagnostics|user-prompt-submit-hook"
    "|teammate-message|cross-session-message|agent-message"
)
# A session in which nothing was said has only records of these types.
_BOOKKEEPING = (
    *("system", "attachment", "progress", "summary", "file-history-snapshot", "queue-operation", "last-prompt"),
    *("mode", "permission-mode", "agent-name", "custom-title", "ai-title", "worktree-state", "pr-link"),
)
_ASIDES = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_OTHER_SENDERS = ("task-notification", "peer", "coordinator", "channel", "auto-continuation")
_INTERRUPTED = "[Request interrupted by user"
_NOT_SPEECH = (_INTERRUPTED, "This session is being continued from a previous", "Another Claude session sent a message")
_REJECTED = "The user doesn't want to proceed with this tool use."
_SHELLS = ("Bash", "PowerShell")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


def turns_in(records: Iterable[tuple[int, Payload]], reading: Reading) -> Iterator[Turn]:
    """A bare `{"role": ..., "content": ...}` is read as a message too."""
    calls: dict[str, Payload] = {}
    bookkeeping = 0
    for position, record in records:
        kind = record.value("type", "role")
        if kind in ("user", "assistant"):
            message = record.part("message") if "message" in record.fields else record
            if not isinstance(message.fields.get("content"), str | list):
                continue
            reading.known += 1
            if not record.value(*_ASIDES) and message.value("model") != "<synthetic>":
                reading.folder = reading.folder or record.text("cwd")
                reading.branch = record.text("gitBranch") or reading.branch
                reading.model = message.text("model") or reading.model
                yield from _message(record, message, calls, position, is_users=kind == "user")
        elif kind in _BOOKKEEPING:
            bookkeeping += 1
            if kind == "attachment" and not record.value(*_ASIDES):
                yield from _queued(record, position)
    # Bookkeeping beside unknown records proves nothing, since those may be the messages in a new form.
    if bookkeeping == reading.records:
        reading.known += bookkeeping


def without_insertions(text: str) -> str:
    return without_tags(text, _INSERTED)


def _message(
    record: Payload, message: Payload, calls: dict[str, Payload], position: int, *, is_users: bool
) -> Iterator[Turn]:
    time = time_of(record.text("timestamp"))
    for block in _blocks(message, "content"):
        kind = block.value("type")
        if kind == "text" and not _is_from_a_program(record):
            yield from said(_speech(block.text("text")), position, time, is_users=is_users)
        elif kind == "tool_use":
            calls[block.text("id")] = block
        elif kind == "tool_result":
            call = calls.pop(block.text("tool_use_id"), Payload(None))
            yield from _result(call, block, record.part("toolUseResult"), position, time)


def _queued(record: Payload, position: int) -> Iterator[Turn]:
    """What the user types while the agent works is saved only as an attachment."""
    queued = record.part("attachment")
    is_typed = queued.value("commandMode") in (None, "prompt") and not _is_from_a_program(queued)
    if queued.value("type") == "queued_command" and is_typed:
        yield from said(_speech(_text(queued, "prompt")), position, time_of(record.text("timestamp")), is_users=True)


def _result(call: Payload, result: Payload, details: Payload, position: int, time: int | None) -> Iterator[Turn]:
    tool, given = call.value("name"), call.part("input")
    command = given.text("command") if tool in _SHELLS else ""
    if result.value("is_error"):
        output = without_tags(_text(result, "content"), "system-reminder")
        if output.startswith(_REJECTED):
            reason = output.partition("the user said:")[2].partition("\n\nNote: The user's next message")[0].strip()
            # Claude Code writes this reason itself, when the user chooses to talk about a question.
            if not reason.startswith("The user wants to clarify"):
                yield from said(reason, position, time, is_users=True)
        # A call that was refused or held is an error too, but it never ran, and so it has no exit code.
        elif command and output.startswith(("Exit code ", "Command timed out")) and _INTERRUPTED not in output:
            yield ran(command, output, position, time, has_failed=True)
    elif command:
        # How a command in the background ends is not recorded here.
        if not (given.value("run_in_background") or details.value("backgroundTaskId", "interrupted")):
            yield ran(command, "", position, time, has_failed=False)
    elif tool in _EDITORS:
        yield from edited([given.text("file_path", "notebook_path")], position, time)
    elif tool == "AskUserQuestion":
        answers = details.part("answers")
        for question in filter(answers.text, answers.fields):
            yield from said(question, position, time, is_users=False)
            yield from said(answers.text(question), position, time, is_users=True)


def _is_from_a_program(record: Payload) -> bool:
    return bool(record.value("isMeta")) or record.part("origin").value("kind") in _OTHER_SENDERS


def _speech(text: str) -> str:
    if text.startswith(_NOT_SPEECH):
        return ""
    if text.startswith("<command-"):
        # A sentence after a slash command is a request. A single word is a setting, as in `/model opus`.
        arguments = text.partition("<command-args>")[2].partition("</command-args>")[0].strip()
        if re.search(r"\s", arguments):
            return without_insertions(arguments)
    return without_insertions(text)


def _blocks(holder: Payload, name: str) -> list[Payload]:
    content = holder.value(name)
    return [Payload({"type": "text", "text": content})] if isinstance(content, str) else holder.parts(name)


def _text(holder: Payload, name: str) -> str:
    return "\n".join(block.text("text") for block in _blocks(holder, name) if block.value("type") == "text")
