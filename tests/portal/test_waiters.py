import asyncio
from concurrent.futures import ThreadPoolExecutor

from portal.web.waiters import Waiters


async def start_waiting(waiters, *questions, seconds=30):
    gone = asyncio.get_running_loop().create_future()
    rests = [waiters.wait(["topic"], one, since=waiters.sequence, seconds=seconds, gone=gone) for one in questions]
    waits = [asyncio.ensure_future(rest) for rest in rests]
    await settle()
    return waits


async def settle():
    for _ in range(5):
        await asyncio.sleep(0)


def run(scenario):
    # In a thread, because the browser tests leave an event loop running in this one.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, scenario(Waiters())).result()


def test_a_topic_wakes_one_waiter_for_each_question_and_that_one_wakes_the_next():
    async def scenario(waiters):
        waits = await start_waiting(waiters, "any letter", "any letter", "any letter", "only questions")
        waiters.wake(["another topic"])
        waiters.wake(["topic"])
        await settle()
        assert [waiter.done() for waiter in waits] == [True, False, False, True]

        waiters.wake_next(["topic"], "any letter")
        await settle()
        assert [waiter.done() for waiter in waits] == [True, True, False, True]

    run(scenario)


def test_a_topic_that_rang_while_the_view_ran_is_not_missed():
    async def scenario(waiters):
        since = waiters.sequence
        waiters.wake(["topic"])
        assert await waiters.wait(["topic"], "q", since=since, seconds=5, gone=asyncio.Future())
        assert not await waiters.wait(["topic"], "q", since=waiters.sequence, seconds=0, gone=asyncio.Future())

    run(scenario)


def test_a_waiter_cancelled_as_it_is_woken_passes_the_topic_on():
    async def scenario(waiters):
        first, second = await start_waiting(waiters, "q", "q", seconds=5)
        waiters.wake(["topic"])
        first.cancel()
        assert await second

    run(scenario)
