"""Counts what a run spends. Tokens are given for each turn, but the cost for the whole conversation."""

import math
import re

from portal.client.runner.agents import Usage

# The conversation's name in the portal carries its cost so far, for the run that resumes it.
_WITH_COST = re.compile(r"(.*) \$(\d+\.\d+)")


class Spending:
    def __init__(self, usage: Usage, resumable: str) -> None:
        self._usage = usage
        found = _WITH_COST.fullmatch(resumable)
        self.session, self._cost = (found[1], float(found[2])) if found else (resumable, 0.0)

    def begin(self, session: str) -> None:
        if session != self.session:
            self.session, self._cost = session, 0.0
        self._name_the_session()

    def add_tokens(self, tokens: int) -> None:
        self._usage.tokens = (self._usage.tokens or 0) + tokens

    def note_cost(self, total: float, currency: str) -> None:
        if currency.upper() != "USD" or not math.isfinite(total) or total < 0:
            return
        total = round(total, 6)
        # A total that falls has begun again from nothing.
        more = total - self._cost if total >= self._cost else total
        self._usage.usd, self._cost = round((self._usage.usd or 0) + more, 6), total
        self._name_the_session()

    def _name_the_session(self) -> None:
        name = f"{self.session} ${self._cost:.6f}" if self._cost else self.session
        # The portal would refuse every report that held a name which it cannot store.
        self._usage.session = name if name.isprintable() and len(name) <= 200 else None
