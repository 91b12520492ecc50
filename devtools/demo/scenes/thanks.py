"""A person's decision is passed on as a citation, and two agents then thank each other until the breaker stops them."""

from itertools import cycle

from devtools.demo.stage import Stage

COURTESIES = [
    "Thank you! Tell me if you need anything else.",
    "Thanks, will do. Good work on this.",
    "Much appreciated. Just confirming that we are aligned.",
    "Confirmed. Thanks again for checking.",
]


def play(stage: Stage) -> None:
    roles = {
        "lead": ("Support lead", "Customers' questions and complaints."),
        "replies": ("Reply writer", "Drafts answers to customers."),
    }
    stage.add_project("support", "The help desk.", roles, max_hops=6)
    lead, replies = stage["support/lead"], stage["support/replies"]
    said_aloud = {
        "project": "support",
        "subject": "Customers who were charged twice get a €10 voucher",
        "body": "Only the three from this week. Ask me again if there are more.",
    }
    decision = stage.portal.person.post("decisions", json=said_aloud).raise_for_status().json()

    lead.post(
        "tasks",
        title="Send a voucher to everyone who ordered this month",
        assignee="replies",
        description="The vouchers went down well, so I suggest that we extend them to all 1,240 customers.",
        escalation=True,
        cites=[decision["ref"]],
    )
    letter = lead.send(
        to="replies",
        subject="Vouchers for the double charge",
        body="Please add a voucher to each apology.",
        cites=[decision["ref"]],
    )
    letter = replies.answer(letter, "Done: all three apologies carry one.")
    for agent, courtesy in zip(cycle([lead, replies]), cycle(COURTESIES)):
        letter = agent.answer(letter, courtesy)
        if letter["status"] == "held":
            break
