"""What `portal run` starts in the demo: an agent that follows a script, slowly enough to be watched.

It runs no command, and its tokens and costs are made up.
"""

import asyncio
import re

from devtools.scripted_agent import Turn, serve

HOTFIX = "Push the hotfix for rounding in invoices"
_PAUSE_SECONDS = 2


async def play(turn: Turn) -> None:
    if turn.number > 1:
        turn.tokens = 900
        await turn.say("Understood.")
        return
    work = turn.prompt.partition("# Your work")[2]
    turn.tokens = 12_000 + 9 * len(work)
    turn.usd = 0.31 if turn.resumed else 0.12
    letters = re.findall(r"^### i:(\d+), attempt (\d+)", work, re.MULTILINE)
    if HOTFIX in work and turn.task:
        await _push(turn, refused="[decision: rejected]" in work)
    elif turn.task:
        await _narrate(turn, f"I have #{turn.task}, and am reading what it asks for.", "The work is done. I'll report.")
        await turn.portal("POST", f"tasks/{turn.task}/complete", summary="Done as described, and checked.")
    for verdict, number in re.findall(r"\[decision: (\w+)\] c:(\d+)", work):
        if not turn.task:
            await _follow(turn, verdict, (await turn.portal("GET", f"confirmations/{number}"))["subject"])
    if letters and not turn.task:
        await turn.say("I have read my letters, and nothing else is needed of me.")
    for number, attempt in letters:
        await turn.portal("POST", f"letters/{number}/done", attempt=int(attempt))


async def _push(turn: Turn, *, refused: bool) -> None:
    if refused:
        await turn.portal("POST", f"tasks/{turn.task}/block", blocker="A person did not allow the push.")
        return
    await _narrate(turn, "I have your answer." if turn.resumed else "The fix is committed, and the tests pass.")
    if await turn.shell("git push origin hotfix/rounding", pretend=" * [new branch]  hotfix/rounding"):
        await _narrate(turn, "It is pushed. I am waiting for the checks.", "The checks pass.")
        await turn.portal("POST", f"tasks/{turn.task}/complete", summary="Pushed as hotfix/rounding.")
    else:
        await turn.say("I may not push yet, so I'll stop here.")


async def _follow(turn: Turn, verdict: str, question: str) -> None:
    if verdict != "approved":
        await _narrate(turn, f"“{question}” was {verdict}, so I leave things as they are.")
        return
    await _narrate(
        turn,
        f"“{question}” is approved, so I am going ahead.",
        "First I check that nothing has changed since I asked.",
        "Nothing has. I am carrying it out now.",
        "That is done. I'll note it for the team.",
    )
    await turn.portal("POST", "memory", type="key_event", text=f"Approved and carried out: {question}")


async def _narrate(turn: Turn, *lines: str) -> None:
    for line in lines:
        await turn.say(f"{line}\n\n")
        await asyncio.sleep(_PAUSE_SECONDS)


if __name__ == "__main__":
    serve(play)
