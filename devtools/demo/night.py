"""The night's finished runs, reported through the runner's own routes. Their tokens and costs are made up."""

from devtools.demo.stage import Agent, Stage

# (who commissions, who works, the task, a command, its output, the report)
WORK = [
    (
        "shop/manager",
        "shop/tester",
        "Run the nightly tests",
        "pytest -q",
        "412 passed in 96.4s",
        "All 412 tests pass.",
    ),
    (
        "shop/manager",
        "shop/writer",
        "Find dead links in the catalogue",
        "make check-links",
        "2 of 1,318 links are dead:\n  /tents/ridge-2\n  /maps/old-coast",
        "Two links led to products that we no longer sell. I removed both.",
    ),
    (
        "payments/lead",
        "payments/backend",
        "Reconcile yesterday's refunds",
        "python manage.py reconcile --day yesterday",
        "37 refunds, 37 matched",
        "All 37 refunds match the bank's statement.",
    ),
]
# As with the real ones, only Claude Code reports a cost.
PROGRAMS = {"shop/tester": "codex"}


def play(stage: Stage) -> None:
    for number, (commissioner, worker, title, command, output, report) in enumerate(WORK):
        task = stage[commissioner].post("tasks", title=title, assignee=worker, review="commissioner")
        steps = [
            {"kind": "message", "text": f"I have {task['ref']}, and will start with `{command}`."},
            {"kind": "tool", "title": command, "text": command, "call": "1"},
            {"kind": "result", "text": output, "call": "1"},
            {"kind": "message", "text": report},
        ]
        _run(stage[worker], steps, 84_300 + 41_700 * number, f"tasks/{task['id']}/complete", summary=report)
        review = [{"kind": "message", "text": f"The report on {task['ref']} covers what I asked for. I accept it."}]
        _run(stage[commissioner], review, 18_900 + 2_300 * number, f"tasks/{task['id']}/accept")
    for agent in stage.agents.values():
        for notice in agent.claim(limit=20):
            agent.post(f"letters/{notice['id']}/done")


def _run(runner: Agent, steps: list[dict[str, str]], tokens: int, act: str, **body: str) -> None:
    program = PROGRAMS.get(runner.address, "claude-code")
    started = runner.post("runs/start", runner="night", program=program)
    path, entries = f"runs/{started['run']['id']}", [{"kind": "prompt", "text": started["prompt"]}, *steps]
    runner.post(f"{path}/transcript", entries=[entry | {"number": n} for n, entry in enumerate(entries, 1)])
    runner.http.post(act, json=body, headers={"Authorization": f"Bearer {started['token']}"}).raise_for_status()
    cost = {"usd": round(tokens * 4e-6, 2)} if program == "claude-code" else {}
    runner.post(f"{path}/end", outcome="clean", tokens=tokens, **cost)
