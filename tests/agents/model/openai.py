"""OpenAI's Responses, as Codex speaks them."""

import json

from tests.agents.model.script import Call, Request, Say, Turn, Write

SHELL = "exec_command"
# Codex's own models get this one tool, and call the others from the JavaScript that they give it.
JAVASCRIPT = "functions__exec"


def read(body):
    turns, offered = [Turn("other", body.get("instructions", ""))], list(body.get("tools", []))
    for item in body["input"]:
        match item.get("type"):
            case "function_call" | "custom_tool_call":
                turns.append(Turn("model", item["call_id"]))
            case "function_call_output" | "custom_tool_call_output":
                turns.append(Turn("result", _text(item["output"])))
            case "additional_tools":
                offered += item["tools"]
            case _:
                kind = "model" if item.get("role") == "assistant" else "other"
                turns.append(Turn(kind, _text(item.get("content", ""))))
    tools = []
    for tool in offered:
        name = tool.get("name", tool["type"])
        tools += [f"{name}__{inner['name']}" for inner in tool["tools"]] if "tools" in tool else [name]
    return Request(turns, tools)


def events(step, step_id, request):
    if isinstance(step, Say):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]}
    else:
        item = {"call_id": step_id} | (_in_javascript(step) if JAVASCRIPT in request.tools else _directly(step))
    response = {"id": f"resp_{step_id}"}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def _directly(step):
    tool = {"namespace": "mcp__portal", "name": step.tool} if isinstance(step, Call) else {"name": SHELL}
    return {"type": "function_call", "arguments": _arguments(step), **tool}


def _in_javascript(step):
    if isinstance(step, Write):
        patch = f"*** Begin Patch\n*** Add File: {step.path}\n+{step.line}\n*** End Patch"
        source = f"text(await tools.apply_patch({json.dumps(patch)}));"
        return {"type": "custom_tool_call", "name": "exec", "input": source}
    tool, shown = (f"mcp__portal__{step.tool}", "content[0].text") if isinstance(step, Call) else (SHELL, "output")
    source = f'// @exec: {{"yield_time_ms": 120000}}\ntext((await tools.{tool}({_arguments(step)})).{shown});'
    return {"type": "custom_tool_call", "name": "exec", "input": source}


def _arguments(step):
    if isinstance(step, Call):
        return json.dumps(step.arguments)
    leaving = {"sandbox_permissions": "require_escalated", "justification": "It needs to."} if step.unsandboxed else {}
    # A login shell would replace the PATH with the machine's.
    return json.dumps({"cmd": step.command, "login": False} | leaving)


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
