"""What the costliest kind of awkward Unicode costs, against plain text of the same length."""

import time
from collections.abc import Callable, Iterator
from itertools import count
from random import Random

from devtools.awkward import AWKWARD, Maker
from devtools.benchmarks.measuring import Caller, Row, benchmark, medians
from devtools.benchmarks.rows.memory import sentences
from devtools.servers.portal import Portal
from portal import limits

ROUNDS = 3
MEASURES = ["send", "search that finds it", "its page", "new task", "memory write"]


def plain(length: int, random: Random) -> str:
    """Sentences in paragraphs."""
    text, written = "", sentences(random.getrandbits(32))
    while len(text) < length:
        text += next(written).capitalize() + random.choice([", ", ". ", ". ", ". ", ".\n\n"])
    return text[:length]


@benchmark
def unicode(portal: Portal) -> Iterator[Row]:
    portal.project("shop", "lead", "writer")
    lead = Caller(portal, portal.token("shop/lead"))
    browser = portal.client("unused")
    browser.get(login := f"{portal.url}/admin/login/")
    form = {"username": "admin", "password": portal.password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    browser.post(login, data=form)
    random, numbers = Random(0), count(1)

    def steps(make: Maker) -> list[Callable[[], float]]:
        """One for each of MEASURES. Every text is new, so no cache helps, and it ends with the word to find."""
        sent: dict[str, int] = {}

        def timed_with(length: int, act: Callable[[str, int], object]) -> Callable[[], float]:
            def milliseconds() -> float:
                ending = f" needle{(number := next(numbers))}x"
                text = make(length - len(ending), random) + ending if length else ""
                started = time.perf_counter()
                act(text, number)
                return (time.perf_counter() - started) * 1000

            return milliseconds

        def send(text: str, number: int) -> None:
            sent.update(number=number, id=lead.post("letters", to="writer", body=text)["id"])

        def search(text: str, number: int) -> None:
            [_hit] = lead.get(f"search?q=needle{sent['number']}x")["results"]

        def page(text: str, number: int) -> None:
            browser.get(f"{portal.url}/admin/messaging/letter/{sent['id']}/").raise_for_status()

        return [
            timed_with(limits.BODY_CHARS, send),
            timed_with(0, search),
            timed_with(0, page),
            timed_with(limits.BODY_CHARS, lambda text, _: lead.post("tasks", title="Read", description=text)),
            timed_with(limits.MEMORY_CHARS, lambda text, _: lead.post("memory", type="project_fact", text=text)),
        ]

    ratios: dict[str, dict[str, tuple[float, float]]] = {measure: {} for measure in MEASURES}
    for kind, make in AWKWARD.items():
        times = medians(*steps(make), *steps(plain), rounds=ROUNDS)
        for place, measure in enumerate(MEASURES):
            ratios[measure][kind] = times[place], times[place + len(MEASURES)]
    for measure, kinds in ratios.items():
        kind, (awkward, ordinary) = max(kinds.items(), key=lambda one: one[1][0] / one[1][1])
        detail = f"{awkward:.1f} ms / {ordinary:.1f} ms, {kind}"
        yield Row(f"Worst Unicode / plain text: {measure}", awkward / ordinary, at_most=5, detail=detail)
