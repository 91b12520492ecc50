import asyncio
from concurrent.futures import ThreadPoolExecutor

from portal.web.waiters import Parking


async def park(parking, *questions, seconds=30):
    gone = asyncio.get_running_loop().create_future()
    rests = [parking.rest(["bell"], one, since=parking.sequence, seconds=seconds, gone=gone) for one in questions]
    waiters = [asyncio.ensure_future(rest) for rest in rests]
    await settle()
    return waiters


async def settle():
    for _ in range(5):
        await asyncio.sleep(0)


def run(scenario):
    # In a thread, because the browser tests leave an event loop running in this one.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, scenario(Parking())).result()


def test_a_bell_wakes_one_waiter_for_each_question_and_that_one_wakes_the_next():
    async def scenario(parking):
        waiters = await park(parking, "any letter", "any letter", "any letter", "only questions")
        parking.ring(["another bell"])
        parking.ring(["bell"])
        await settle()
        assert [waiter.done() for waiter in waiters] == [True, False, False, True]

        parking.wake_next(["bell"], "any letter")
        await settle()
        assert [waiter.done() for waiter in waiters] == [True, True, False, True]

    run(scenario)


def test_a_bell_that_rang_while_the_view_ran_is_not_missed():
    async def scenario(parking):
        since = parking.sequence
        parking.ring(["bell"])
        assert await parking.rest(["bell"], "q", since=since, seconds=5, gone=asyncio.Future())
        assert not await parking.rest(["bell"], "q", since=parking.sequence, seconds=0, gone=asyncio.Future())

    run(scenario)


def test_a_waiter_cancelled_as_it_is_woken_passes_the_bell_on():
    async def scenario(parking):
        first, second = await park(parking, "q", "q", seconds=5)
        parking.ring(["bell"])
        first.cancel()
        assert await second

    run(scenario)
