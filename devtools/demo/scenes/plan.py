"""A feature in five steps across two projects, of which three are closed by morning."""

from datetime import UTC, datetime, timedelta

from devtools.demo.scenes.tasks import act
from devtools.demo.stage import Stage


def play(stage: Stage) -> None:
    manager, writer, tester = stage["shop/manager"], stage["shop/writer"], stage["shop/tester"]
    backend = stage["payments/backend"]

    feature = manager.post(
        "tasks", title="Sell gift cards", assignee="manager", done_when="A customer can buy a card and pay with it."
    )
    act(manager, "claim", feature)
    launch = (datetime.now(UTC) + timedelta(days=3)).isoformat()
    peer = {"review": "peer", "reviewer": "shop/tester"}
    steps = [
        {"key": "terms", "title": "Write the terms of gift cards", "assignee": "writer"},
        {
            "key": "api",
            "title": "Keep each card's balance",
            "assignee": "payments/backend",
            "depends_on": ["terms"],
        },
        {"key": "page", "title": "Make the gift card page", "assignee": "writer", "depends_on": ["terms"], **peer},
        {"key": "test", "title": "Buy a card and spend it", "assignee": "tester", "depends_on": ["api", "page"]},
        {"title": "Announce gift cards", "assignee": "writer", "depends_on": ["test"], "not_before": launch},
    ]
    terms, api, page, test, _news = manager.post("tasks/plan", parent=feature["ref"], tasks=steps)["results"]
    for agent, step, summary in (
        (writer, terms, "A card is worth 10 to 200 euros, and lasts three years."),
        (backend, api, "A card has a balance, and a payment may use part of it."),
        (writer, page, "The page is at /gift-cards, behind a flag."),
    ):
        act(agent, "claim", step)
        act(agent, "complete", step, summary=summary)
    act(tester, "accept", page)
    act(tester, "claim", test, lease_seconds=24 * 3600)
    act(manager, "notes", feature, text="Refunds to a card are left for later. The terms say so.")
