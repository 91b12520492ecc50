import selectors
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPException
from statistics import median

from devtools.benchmarks.measuring import Caller, Row, benchmark, children, compare, medians, megabytes, timed
from devtools.servers.portal import Portal, eventually
from portal.runtime.open_files import allow_many_sockets

BODY = "Please review the release notes before noon.\n" * 5
WAITERS = 5000
WAITING_ROLES = 100


def shop(portal: Portal) -> Caller:
    portal.project("shop", "lead", "writer", "reader")
    return Caller(portal, portal.token("shop/lead"))


def send_letter(sender: Caller, to: str = "writer") -> None:
    sender.post("letters", to=to, body=BODY)


@benchmark
def send(portal: Portal) -> Iterator[Row]:
    lead = shop(portal)
    floor, letter = medians(timed(lambda: lead.post("floor", body=BODY)), timed(lambda: send_letter(lead)))
    yield compare("Send / the floor", letter, floor, at_most=2)


@benchmark
def senders(portal: Portal) -> Iterator[Row]:
    shop(portal)
    callers = [Caller(portal, portal.token("shop/lead")) for _ in range(32)]
    errors = []

    def send_many(count: int, sender: Caller) -> None:
        for _ in range(count):
            try:
                send_letter(sender)
            except (RuntimeError, OSError, HTTPException) as error:
                errors.append(error)
                sender.connection.close()

    def per_second(count: int, letters: int = 320) -> float:
        with ThreadPoolExecutor(count) as threads:
            work = timed(lambda: list(threads.map(partial(send_many, letters // count), callers[:count])))
            return letters / work() * 1000

    few, many = medians(partial(per_second, 8), partial(per_second, 32), rounds=5)
    yield Row("Throughput, 32 senders / 8", many / few, at_least=0.9, detail=f"{many:.0f}/s / {few:.0f}/s")
    yield Row("Failed sends", len(errors), unit="", at_most=0, detail=str(errors[0]) if errors else "")


@benchmark
def wake(portal: Portal) -> Iterator[Row]:
    lead = shop(portal)
    reader = Caller(portal, portal.token("shop/reader"))

    def send_and_receive() -> None:
        lead.ask("POST", "letters", {"to": "reader", "body": BODY})
        [_] = reader.answer()["results"]

    def wake_up() -> float:
        reader.ask("POST", "inbox/claim", {"wait": 50})
        time.sleep(0.03)  # For the claim to find nothing and begin to wait.
        milliseconds = timed(send_and_receive)()
        lead.answer()
        return milliseconds

    letter, woken = medians(timed(lambda: send_letter(lead)), wake_up, rounds=150)
    yield compare("From sending to a waiter's answer / a send", woken, letter, at_most=4)


@benchmark
def waiters(portal: Portal) -> Iterator[Row]:
    allow_many_sockets()
    lead = shop(portal)
    names = [f"agent{number}" for number in range(WAITING_ROLES)]
    portal.project("crowd", *names)
    tokens = [portal.token(f"crowd/{name}") for name in names]
    web = children(portal)["web"]
    threads, memory, beginnings = [], [], []

    def send_beside(count: int) -> float:
        crowd = [Caller(portal, tokens[number % WAITING_ROLES]) for number in range(count)]
        files, started = web.num_fds(), time.perf_counter()
        for waiter in crowd:
            waiter.ask("POST", "inbox/claim", {"wait": 300})
        eventually(lambda: web.cpu_percent(0.3) < 10)
        if crowd:
            beginnings.append((time.perf_counter() - started) * 1000 / count)
        [milliseconds] = medians(timed(lambda: send_letter(lead)), rounds=100)
        if any_answered(crowd):
            raise RuntimeError("Some waiters were answered before the measurement ended.")
        threads.append(web.num_threads())
        memory.append(megabytes(web))
        for waiter in crowd:
            waiter.connection.close()
        eventually(lambda: web.num_fds() < files + 50)
        return milliseconds

    alone, crowded = medians(partial(send_beside, 0), partial(send_beside, WAITERS), rounds=3)
    label = f"{WAITERS:,} waiters"
    yield Row(f"{label}: threads", max(threads), unit="", at_most=16, detail=f"{threads[0]} before")
    yield Row(f"{label}: more memory", max(memory) - memory[0], unit=" MB", at_most=WAITERS / 50)
    yield compare(f"{label}: a send / with none", crowded, alone, at_most=1.3)
    yield Row(f"{label}: to begin one wait", median(beginnings), unit=" ms")


def any_answered(crowd: list[Caller]) -> bool:
    with selectors.DefaultSelector() as selector:
        for waiter in crowd:
            selector.register(waiter.connection.sock, selectors.EVENT_READ)
        return bool(selector.select(0))
