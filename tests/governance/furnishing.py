from tests.cast import ok
from tests.governance.notes import distil, remember


def fill_memory(owner, agent, text):
    """One of each thing that the memory pages show, with this text in every field that takes text."""
    label = text[:60]
    contract = {"types": {label: "tool_gotcha"}, "write_rules": text, "adapter": text, "never_long_term": [text]}
    ok(agent.request("PUT", "skills/review", contract), 201)
    lesson = distil(owner, remember(agent, label, f"Raw {text}", skill="review", key=label), f"Lesson {text}")
    owner.do(f"memory/{lesson['id']}/promote", to="tool_rules", text=f"Rule {text}")
    for value in ("Old", "New"):
        remember(agent, "current_state", f"{value} {text}", key=label)
    ready = remember(agent, "tool_gotcha", f"Ready {text}", key=label, why_it_matters=text, source="external")
    owner.do(f"memory/candidates/{ready['id']}/evidence", text=text, signals=["generalises", "declared_lasting"])
    owner.do(f"memory/candidates/{remember(agent, 'explicit_correction', f'Later {text}')['id']}/keep", text=text)
    retired = remember(agent, "project_fact", f"Gone {text}")
    remember(agent, "key_event", f"Gone {text}")
    owner.do(f"memory/{retired['id']}/retire")
    remember(agent, "stable_fact", f"Gone {text}")
