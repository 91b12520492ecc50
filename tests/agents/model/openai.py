"""OpenAI's Responses, as Codex speaks them."""

import json

from tests.agents.model.script import Call, Request, Say, Turn

SHELL = "exec_command"


def read(body):
    turns = [Turn("other", body.get("instructions", ""))]
    for item in body["input"]:
        if item.get("type") == "function_call":
            turns.append(Turn("model", item["call_id"]))
        elif item.get("type") == "function_call_output":
            turns.append(Turn("result", _text(item["output"])))
        else:
            turns.append(Turn("model" if item.get("role") == "assistant" else "other", _text(item.get("content", ""))))
    tools = []
    for tool in body.get("tools", []):
        name = tool.get("name", tool["type"])
        tools += [f"{name}__{inner['name']}" for inner in tool["tools"]] if "tools" in tool else [name]
    return Request(turns, tools)


def events(step, step_id):
    call = {"type": "function_call", "call_id": step_id}
    if isinstance(step, Say):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]}
    elif isinstance(step, Call):
        item = call | {"namespace": "mcp__portal", "name": step.tool, "arguments": json.dumps(step.arguments)}
    else:
        item = call | {"name": SHELL, "arguments": json.dumps({"cmd": step.command, "login": False})}
    response = {"id": f"resp_{step_id}"}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
