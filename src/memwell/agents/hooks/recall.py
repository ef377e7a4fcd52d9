"""The hooks that recall notes."""

import time

from memwell.agents.hooks.context import HookContext
from memwell.agents.hooks.frame import Frame
from memwell.agents.payload import Payload
from memwell.records import EVERYTHING
from memwell.settings import Settings
from memwell.storage.sqlite.quick_read import file_for, quick_read
from memwell.workspace import Workspace


def recall(payload: Payload, settings: Settings, workspace: Workspace) -> dict[str, str] | None:
    with quick_read(file_for(settings.db_path), EVERYTHING, time.time_ns() // 1_000_000) as tx:
        if tx is None:
            return None
        context = HookContext(tx, payload, settings, workspace)
        frame, is_held = _frame(context)
    if not (frame and frame.text):
        return None
    # If the marks cannot be written, this fails, and so no command is ever held back twice.
    context.write_receipt(frame)
    if is_held:
        return {"permissionDecision": "deny", "permissionDecisionReason": frame.text}
    return {"additionalContext": frame.text}


def _frame(context: HookContext) -> tuple[Frame | None, bool]:
    """What to say, and whether the tool call is to be held back for it."""
    match context.payload.event:
        case "SessionStart":
            from memwell.agents.hooks.start import briefing

            return briefing(context), False
        case "UserPromptSubmit":
            from memwell.agents.hooks.prompt import for_prompt

            return for_prompt(context), False
        case "PostToolUseFailure":
            from memwell.agents.hooks.failure import for_failure

            return for_failure(context), False
        case _:
            from memwell.agents.hooks.tool import before_tool

            return before_tool(context)
