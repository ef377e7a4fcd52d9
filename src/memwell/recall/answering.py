"""Answering a request. Each event imports only what it needs, since a hook pays for every import."""

from typing import TYPE_CHECKING

from memwell.recall.context import RecallContext
from memwell.recall.frame import Frame, tokens
from memwell.recall.request import Answer

if TYPE_CHECKING:
    from memwell.recall.prompt import Matcher


def answer(context: RecallContext, matcher: "Matcher | None" = None) -> Answer:
    frame, is_held = _frame(context, matcher)
    if not (frame and frame.text):
        return Answer(namespace=context.namespace, is_known=context.request.with_archive and _is_known(context))
    context.mark_shown([id for id, _, _ in frame.shown])
    rest = tokens(frame.text) - sum(cost for _, cost, _ in frame.shown)
    other_parts = None, max(0, rest), ", ".join(dict.fromkeys(["frame", *frame.parts]))
    return Answer(frame.text, is_held, context.new_marks, context.namespace, [other_parts, *frame.shown])


def _is_known(context: RecallContext) -> bool:
    """A note outranks the archive even when it is not shown again."""
    if context.request.event == "failure" and context.has_left_out:
        # Notes are left out before it is known whether they are about this error.
        context.leaves_out = False
        frame, _ = _frame(context, None)
        return bool(frame and frame.text)
    return context.request.event == "prompt" and context.has_left_out


def _frame(context: RecallContext, matcher: "Matcher | None") -> tuple[Frame | None, bool]:
    """What to say, and whether the tool call is to be held back for it."""
    match context.request.event:
        case "start":
            from memwell.recall.start import briefing

            return briefing(context), False
        case "prompt":
            from memwell.recall.prompt import for_prompt

            return for_prompt(context, matcher), False
        case "failure":
            from memwell.recall.failure import for_failure

            return for_failure(context), False
        case "read" | "edit" | "command":
            from memwell.recall.tool import before_tool

            return before_tool(context)
