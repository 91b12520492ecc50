"""The team keeps what it learns. One gotcha comes up on two tasks, and waits for a person's review."""

from devtools.demo.stage import Stage

GOTCHA = "The checkout tests hang when the payment sandbox is slow. Passing --timeout=120 to pytest stopped it."


def play(stage: Stage) -> None:
    manager, writer, tester = stage["shop/manager"], stage["shop/writer"], stage["shop/tester"]

    def as_person(path: str, **body: object) -> dict[str, object]:
        return dict(stage.portal.person.post(path, json=body).raise_for_status().json())

    as_person("memory", type="workflow_rule", project="shop", text="Ask before you change a price.")
    manager.post("memory", type="project_fact", key="release-day", text="Releases go out on Thursdays.")
    manager.post("memory", type="project_fact", key="release-day", text="Releases go out on Tuesdays, before noon.")
    manager.post("memory", type="key_event", text="Release 2.4 is built, and waits for its notes to be approved.")
    manager.post("memory", type="current_state", text="Next: publish 2.4 once the notes are approved.")
    writer.post("memory", type="stable_preference", text="Product pages use British spelling.")

    correction = writer.post("memory", type="explicit_correction", text="I called refunds instant, and they are not.")
    lesson = as_person(
        f"memory/candidates/{correction['id']}/promote",
        text="Check any claim about money with the payments team.",
        signals=["generalises", "declared_lasting"],
    )
    as_person(
        f"memory/{lesson['id']}/promote", to="system_rules", text="Ask payments before you promise a refund time."
    )

    for title in ("Test checkout with saved addresses", "Test checkout with gift cards"):
        task = manager.post("tasks", title=title, assignee="tester")
        tester.post(f"tasks/{task['id']}/claim")
        gotcha = tester.post(
            "memory",
            type="tool_gotcha",
            text=GOTCHA,
            task=task["ref"],
            why_it_matters="A hung run holds its task until the lease expires, an hour later.",
        )
        tester.post(f"tasks/{task['id']}/complete", summary="All checkout tests pass.")
    manager.post(
        f"memory/candidates/{gotcha['id']}/evidence",
        text="The nightly run hung in the same way, in the search tests.",
        signals=["generalises"],
    )
    writer.post(
        "memory",
        type="stable_fact",
        source="external",
        text="A forum post says that product titles over 60 characters are cut off in search results.",
    )
