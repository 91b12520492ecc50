"""A run with a transcript, and made-up secrets. They are built from parts, so that no scanner takes them for real."""

from base64 import b64encode
from hashlib import sha512
from itertools import count

from runs.models import EntryKind, RunnerState
from tests.cast import ok
from tests.runs.desk import start

RANDOM = "q7Zk2Vw9XbR4mT1nLc8YhD3sJf6GpA5u"
PLAIN = "a1b2c3d4" * 8
KEYS = [
    f"portal_role_{PLAIN}",
    f"sk-ant-api03-{PLAIN}",
    f"sk-proj-{RANDOM}_{RANDOM}",
    f"ghp_{PLAIN[:36]}",
    f"AIza{PLAIN[:35]}",
    f"AKIA{RANDOM[:16].upper()}",
]
KEY_LINES = [b64encode(sha512(bytes([line])).digest()[:48]).decode() for line in range(6)] + ["Zm9vYg=="]
PRIVATE_KEY = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA " + "PRIVATE KEY-----\n"])


class Recording:
    def __init__(self, person, role, **task):
        ok(person.post("tasks", **{"title": "Ship it", "assignee": role.address, **task}), 201)
        self.person, self.role, self.run = person, role, start(role)
        self.id, self.path, self._numbers = self.run.id, f"runs/{self.run.id}/transcript", count(1)

    def say(self, *texts, kind="output", **more):
        entries = [{"number": next(self._numbers), "kind": kind, "text": text, **more} for text in texts]
        return self.role.do(self.path, entries=entries)

    def entries(self, **query):
        return self.person.read(self.path, **query)["entries"]

    def text(self):
        return "".join(entry["text"] for entry in self.entries())


def fill_transcript(owner, role, text):
    """A failed run with every kind of entry and a gap, and a live one that was started by a letter."""
    recording = Recording(owner, role, title=text)
    for kind in EntryKind.values:
        recording.say(text, kind=kind, title=text, call=text)
    role.do(recording.path, entries=[{"number": 100, "kind": "result", "text": text, "title": text}])
    recording.run.end("failed", error=text, session=text, tokens=1200, usd="0.25")
    RunnerState.objects.filter(role__name=role.address.rpartition("/")[2]).update(rests_until=None)
    owner.send(to=role.address, subject=text, body=text)
    start(role)
