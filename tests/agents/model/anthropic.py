"""Anthropic's Messages, as Claude Code speaks them."""

import json

from tests.agents.model.script import Call, Delegate, Request, Say, Turn, Write

SHELL = "Bash"


def read(body):
    turns = [Turn("other", _text(body.get("system", "")))]
    for message in body["messages"]:
        for block in _blocks(message["content"]):
            if message["role"] == "assistant":
                turns.append(Turn("model", block.get("id") or block.get("text", "")))
            elif block["type"] == "tool_result":
                turns.append(Turn("result", _text(block.get("content", ""))))
            else:
                turns.append(Turn("other", block.get("text", "")))
    return Request(turns, [tool["name"] for tool in body.get("tools", [])])


def whole(step, step_id):
    if isinstance(step, Say):
        block = {"type": "text", "text": step.text}
    elif isinstance(step, Call):
        block = {"type": "tool_use", "id": step_id, "name": f"mcp__portal__{step.tool}", "input": step.arguments}
    elif isinstance(step, Write):
        file = {"file_path": step.path, "content": step.line}
        block = {"type": "tool_use", "id": step_id, "name": "Write", "input": file}
    elif isinstance(step, Delegate):
        job = {"description": "Help", "prompt": step.prompt, "run_in_background": False}
        block = {"type": "tool_use", "id": step_id, "name": "Agent", "input": job}
    else:
        block = {"type": "tool_use", "id": step_id, "name": SHELL, "input": {"command": step.command}}
    return {
        "id": f"msg_{step_id}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [block],
        "stop_reason": "end_turn" if isinstance(step, Say) else "tool_use",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def events(step, step_id, request):
    message = whole(step, step_id)
    [block] = message["content"]
    if isinstance(step, Say):
        start, delta = block | {"text": ""}, {"type": "text_delta", "text": step.text}
    else:
        start, delta = block | {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    return [
        {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]},
        {"type": "message_stop"},
    ]


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content):
    return "\n".join(block.get("text", "") for block in _blocks(content))
