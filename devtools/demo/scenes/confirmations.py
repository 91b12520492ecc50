"""A release is prepared overnight, and two questions wait for the morning."""

from devtools.demo.stage import Stage

NOTES = """\
## Release 2.4

- Checkout remembers the delivery address.
- Search tolerates one typing mistake.
- {refunds}

| Check | Result |
|---|---|
| Unit tests | 412 passed |
| Checkout in three browsers | passed |
"""


def play(stage: Stage) -> None:
    manager, writer, payments = stage["shop/manager"], stage["shop/writer"], stage["payments/lead"]

    freeze = manager.post("confirmations", subject="Freeze the code for 2.4?", body="Only fixes would go in from now.")
    stage.portal.person.post(f"confirmations/{freeze['id']}/decide", json={"decision": "approve"}).raise_for_status()
    manager.post(f"letters/{manager.claim()[0]['id']}/done")

    job = manager.send(
        to="writer", type="task_assign", subject="Release notes for 2.4", body="Please draft them. Keep it short."
    )
    writer.claim()
    first = NOTES.format(refunds="Refunds are instant.")
    draft = writer.answer(job, first, type="task_done")
    manager.post(f"letters/{draft['id']}/done")
    asked = manager.post("confirmations", subject="Publish the release notes for 2.4?", body=first)

    check = manager.send(
        to="payments",
        type="question",
        subject="How fast are refunds now?",
        body=f"The notes in {asked['ref']} call them instant. Is that true for every card?",
    )
    payments.claim()
    correction = payments.answer(check, "No. We send them at once, but banks take **up to three working days**.")
    manager.answer(correction, "Thank you. I will correct the draft.")
    manager.post(
        "confirmations",
        subject="Publish the release notes for 2.4?",
        body=NOTES.format(refunds="Refunds reach the card within three working days."),
        supersedes=asked["ref"],
    )

    payments.post(
        "confirmations",
        type="checkpoint_request",
        subject="When may the invoices table be migrated?",
        body="The migration locks `invoices` for about **four minutes**. Checkout keeps working, "
        "and invoices are sent afterwards.\n\nI rehearsed it twice on last night's backup.",
        options=["Tonight at 03:00", "Sunday at 03:00"],
    )
    manager.send(
        to="human",
        type="status",
        subject="Night report",
        body=f"Release 2.4 is ready. Payments corrected our claim about refunds in {correction['ref']}.",
    )
