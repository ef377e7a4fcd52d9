"""The steps of a scripted model that speaks OpenAI's chat completions."""

import json
import uuid

from tests.clients.rig import events


def say(text):
    return _stream({"role": "assistant", "content": text}, "stop")


def call(tool, arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    calls = [{"index": 0, "id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": function}]
    return _stream({"role": "assistant", "tool_calls": calls}, "tool_calls")


def _stream(delta, reason):
    common = {"id": f"chat-{uuid.uuid4().hex[:12]}", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    return events(
        common | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        common | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
        "[DONE]",
    )
