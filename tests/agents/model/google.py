"""Google's generateContent, as Gemini CLI speaks it."""

from tests.agents.model.script import Call, Request, Say, Turn, Write

SHELL = "run_shell_command"


def read(body):
    turns = []
    for content in [body.get("systemInstruction", {}), *body["contents"]]:
        for part in content.get("parts", []):
            if "functionCall" in part:
                turns.append(Turn("model", part["functionCall"].get("id", "")))
            elif "functionResponse" in part:
                turns.append(Turn("result", "\n".join(map(str, part["functionResponse"]["response"].values()))))
            else:
                turns.append(Turn("model" if content.get("role") == "model" else "other", part.get("text", "")))
    tools = [tool["name"] for group in body.get("tools", []) for tool in group.get("functionDeclarations", [])]
    return Request(turns, tools)


def whole(step, step_id):
    if isinstance(step, Say):
        part = {"text": step.text}
    elif isinstance(step, Call):
        # Gemini CLI adds this argument to every tool's schema, so its models send it.
        arguments = step.arguments | {"wait_for_previous": True}
        part = {"functionCall": {"id": step_id, "name": f"mcp_portal_{step.tool}", "args": arguments}}
    elif isinstance(step, Write):
        file = {"file_path": step.path, "content": step.line}
        part = {"functionCall": {"id": step_id, "name": "write_file", "args": file}}
    else:
        part = {"functionCall": {"id": step_id, "name": SHELL, "args": {"command": step.command}}}
    return {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }


def events(step, step_id, request):
    return [whole(step, step_id)]
