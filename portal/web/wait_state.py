from collections.abc import Hashable
from dataclasses import dataclass

ENVIRON_KEY = "portal.wait_state"


@dataclass(slots=True)
class WaitState:
    """What the server and a view tell each other about one request, which may run the view several times."""

    # From the server.
    runs: int = 0
    gone: bool = False
    # From the view: "I found nothing. Run me again when one of these topics is published, for up to this long."
    topics: tuple[str, ...] = ()
    seconds: float = 0
    # From a view that waits for a change: what its first run saw.
    began_with: Hashable = None

    def end(self, *cause: object) -> None:
        self.gone = True
