"""The teams used to share mailbox files. A month of them is imported: no other letter can be dated in the past."""

import json
import random
from datetime import UTC, datetime, timedelta

from devtools.demo.stage import Stage

PAGES = ["tents", "boots", "stoves", "rain jackets", "sleeping bags", "maps", "lamps", "rucksacks", "gift cards"]
# project: [(who asks, who answers, the question, the answer)]
EXCHANGES = {
    "shop": [
        ("manager", "writer", "Please refresh the page for {page}.", "The page for {page} is ready to read."),
        ("manager", "writer", "Shorten the titles under {page}.", "Each title under {page} now fits one line."),
        ("manager", "tester", "Run the checkout tests on build {number}.", "Build {number} passes."),
        ("writer", "tester", "Do the links under {page} work?", "They do. I followed each one."),
    ],
    "payments": [
        ("lead", "backend", "Why is refund {number} late?", "The bank held it for a day. It has gone through."),
        ("backend", "lead", "Invoice batch {number} is ready to send.", "The totals agree. Send it."),
    ],
}
MINUTES_APART = {"shop": 150, "payments": 330}


def play(stage: Stage) -> None:
    dice, now = random.Random(7), datetime.now(UTC)
    for project, exchanges in EXCHANGES.items():
        boxes: dict[str, list[dict[str, str]]] = {}
        moment, number = now - timedelta(days=30), 100
        while moment < now - timedelta(hours=1):
            asker, answerer, question, answer = dice.choice(exchanges)
            about = {"page": dice.choice(PAGES), "number": (number := number + 1)}
            for sender, to, text in ((asker, answerer, question), (answerer, asker, answer)):
                letter = {"from": sender, "content": text.format(**about), "timestamp": moment.isoformat()}
                boxes.setdefault(to, []).append(letter | {"status": "done"})
                moment += timedelta(minutes=dice.randint(2, 25))
            # The work quickens as the release nears.
            pace = 0.4 + (now - moment) / timedelta(days=8)
            moment += timedelta(minutes=dice.uniform(0, 2) * pace * MINUTES_APART[project])
        files = [("file", (f"{role}.json", json.dumps(letters))) for role, letters in boxes.items()]
        form = {"kind": "mailboxes", "project": project}
        stage.portal.person.post("imports", data=form, files=files).raise_for_status()
