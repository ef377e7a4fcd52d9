"""Answering a request. Each event imports only what it needs, since a hook pays for every import."""

from typing import TYPE_CHECKING

from memwell.recall.context import RecallContext
from memwell.recall.found import Found
from memwell.recall.frame import Frame, tokens
from memwell.recall.request import SHOWN, Answer

if TYPE_CHECKING:
    from memwell.recall.prompt import Matcher


def answer(context: RecallContext, matcher: "Matcher | None" = None, found: Found | None = None) -> Answer:
    """What a team's server has `found` stands in for a search of the store."""
    frame, is_held = _frame(context, matcher, found)
    if not (frame and frame.text):
        return Answer(namespace=context.namespace, is_known=context.request.with_archive and _is_known(context, found))
    context.mark_shown([id for id, _, _ in frame.shown])
    rest = tokens(frame.text) - sum(cost for _, cost, _ in frame.shown)
    other_parts = None, max(0, rest), ", ".join(dict.fromkeys(["frame", *frame.parts]))
    lines = [other_parts, *frame.shown]
    return Answer(frame.text, is_held, context.new_marks, context.namespace, lines, texts=frame.texts)


def _is_known(context: RecallContext, found: Found | None) -> bool:
    """A note outranks the archive even when it is not shown again."""
    if context.request.event == "failure" and context.has_left_out:
        # Notes are left out before it is known whether they are about this error.
        context.leaves_out = False
        frame, _ = _frame(context, None, found)
        return bool(frame and frame.text)
    return context.request.event == "prompt" and context.has_left_out


def _frame(context: RecallContext, matcher: "Matcher | None", found: Found | None) -> tuple[Frame | None, bool]:
    """What to say, and whether the tool call is to be held back for it."""
    match context.request.event:
        case "start":
            if context.has_mark(SHOWN, context.briefing):
                return None, False
            from memwell.recall import start

            branch = context.checkout.branch if context.checkout else None
            return start.briefing(context, found or start.find(context, branch)), False
        case "prompt":
            from memwell.recall import prompt

            return prompt.for_prompt(context, found or prompt.find(context, matcher)), False
        case "failure":
            from memwell.recall import failure

            return failure.for_failure(context, found or failure.find(context)), False
        case "read" | "edit" | "command":
            from memwell.recall.tool import before_tool

            return before_tool(context)
