"""What a program's error means for the run."""

import json
import re

from acp import RequestError

from portal.client.runner.agents import AgentFailed, Outcome
from portal.client.runner.transcript import cut

_SIGN_IN = -32000
# The protocol has no code for these, so each program has words of its own.
_A_LIMIT = re.compile(
    r"(rate|usage)[ _-]?limit|too many requests|(status|code|error|http)\W{0,4}[45]29\b|overloaded|resource.exhausted"
    r"|(hit|reached) your [\w -]{0,20}limit|quota[ _](exceeded|exhausted)|(exceeded|exhausted) your [\w ]{0,20}quota",
    re.IGNORECASE,
)


def of_error(error: RequestError, otherwise: Outcome) -> AgentFailed:
    data = f" {json.dumps(error.data, ensure_ascii=False)}" if error.data else ""
    failure = of_words(f"{error}{data}", otherwise, is_a_limit=error.code == 429)
    if error.code == _SIGN_IN and failure.outcome != "limited" and re.search("auth|key|log ?in", str(error), re.I):
        return AgentFailed(f"{failure} Start the program by hand, and sign in.", "not_started")
    return failure


def of_words(words: str, otherwise: Outcome = "failed", *, is_a_limit: bool = False) -> AgentFailed:
    words = cut(words, 1000)
    if is_a_limit or _A_LIMIT.search(words):
        return AgentFailed(f"The agent met its provider's limit: {words}", "limited")
    return AgentFailed(f"The agent failed: {words}", otherwise)
