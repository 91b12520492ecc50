"""An ACP agent that works until it is cancelled. It writes its run's ref to a named pipe, and again at the cancel."""

import os
import sys
from pathlib import Path

from devtools.scripted_agent import Turn, serve


async def play(turn: Turn) -> None:
    pipe, line = Path(sys.argv[1]), f"{os.environ['PORTAL_RUN']}\n"
    pipe.write_text(line)
    await turn.cancelled.wait()
    pipe.write_text(line)


if __name__ == "__main__":
    serve(play)
