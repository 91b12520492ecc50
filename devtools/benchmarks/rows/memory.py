import random
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, islice

from devtools.benchmarks.measuring import Caller, Row, another_portal, benchmark, compare, medians, timed
from devtools.servers.portal import Portal

FEW, MANY = 500, 50_000
AT_ONCE = 10_000
TYPES = ["stable_fact", "project_fact", "key_event", "stable_preference", "current_state", "recovery_hint"]
_letters = random.Random(0)
WORDS = ["".join(_letters.choices("abcdefghijklmnopqrstuvwxyz", k=_letters.randint(3, 9))) for _ in range(20_000)]
# As in any language, a few words are most of the text.
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def sentences(seed: int) -> Iterator[str]:
    chance = random.Random(seed)
    while True:
        yield " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=chance.randint(8, 20)))


def fill(first: int, last: int) -> None:
    """Runs in the portal's own environment, and stores entries as the write does, only in bulk."""
    from governance import policy
    from governance.models import Memory, Scope
    from governance.places import Place
    from governance.recall import index as recall_index
    from governance.services import store
    from portal.actors import Actor
    from portal.db import search
    from portal.db.transactions import write_transaction
    from portal.models import Role

    role = Role.objects.select_related("project").get()
    rows = []
    for number, text in islice(enumerate(sentences(1)), first, last):
        type_ = TYPES[number % len(TYPES)]
        to = policy.ROUTES[type_].to
        place = Place(Scope.ROLE if to in policy.PERSONAL else Scope.PROJECT, role.project, role)
        rows.append(
            store.draft(actor=Actor(role=role), place=place, memory_class=to, text=text, type=type_, key=str(number))
        )

    @write_transaction
    def save(batch: list[Memory]) -> None:
        store.index([row for row in Memory.objects.bulk_create(batch) if store.is_compared(row)])
        recall_index.refresh([row.pk for row in batch])
        search.index(batch)

    for start in range(0, len(rows), 1000):
        save(rows[start : start + 1000])


def agent_with(portal: Portal, count: int) -> Caller:
    portal.project("shop")
    for first in range(0, count, AT_ONCE):
        portal.manage("shell", "-c", f"from {__name__} import fill; fill({first}, {min(first + AT_ONCE, count)})")
    return Caller(portal, portal.token("shop/lead"))


@benchmark
def memory(portal: Portal) -> Iterator[Row]:
    """The small store has a portal of its own, so that its indexes are small too."""
    with another_portal() as other:
        few, many = agent_with(other, FEW), agent_with(portal, MANY)
        fresh, asked = sentences(2), sentences(3)
        requests = {
            "a briefing": lambda agent: agent.get("briefing"),
            "a recovery briefing": lambda agent: agent.get("briefing?mode=recovery"),
            "a page of 200": lambda agent: agent.get("memory?limit=200"),
            "recall": lambda agent: agent.get(f"memory/recall?q={next(asked).replace(' ', '+')}"),
            "recall, by the 8 commonest words": lambda agent: agent.get(f"memory/recall?q={'+'.join(WORDS[:8])}"),
            "a write": lambda agent: agent.post("memory", type="stable_fact", text=next(fresh)),
        }
        for name, request in requests.items():
            small, large = medians(*(timed(partial(request, agent)) for agent in (few, many)), rounds=80)
            yield compare(f"{MANY:,} entries / {FEW}: {name}", large, small, at_most=2)

        oldest = list(islice(sentences(1), 0, 200 * len(TYPES), len(TYPES)))
        answers = [many.post("memory/route", type="stable_fact", text=f"never {text}") for text in oldest]
        found = sum(
            text in [near["text"] for near in one["similar"]] for text, one in zip(oldest, answers, strict=True)
        )
        yield Row(
            f"{MANY:,} entries: near-duplicates found", found / 2, unit="%", at_least=95, detail="of the 200 oldest"
        )
