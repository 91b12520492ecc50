"""Runs one agent program, and ends it with all that it started: `python -I -S guard.py DESCRIPTOR PROGRAM …`.

It reads the descriptor, a pipe that only the runner holds open. So the agent ends even if the runner is killed.
It is on the way to every start, and imports almost nothing until there is something to clean up.
"""

import os
import sys
import time

_GRACE_SECONDS = 0.7
_PR_SET_CHILD_SUBREAPER = 36
# SIGPIPE and SIGXFSZ, by number: importing `signal` takes longer than the rest of the start.
_IGNORED_BY_PYTHON = [13, 25]
CANNOT_RUN = 127


def main(lifeline: int, command: list[str]) -> int:
    os.set_inheritable(lifeline, False)
    if sys.platform == "linux":
        import ctypes

        # A process whose parent ends becomes our child, even one that made itself a daemon.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        agent = os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=_IGNORED_BY_PYTHON)
    except OSError as error:
        print(f"Cannot run {command[0]}: {error.strerror}.", file=sys.stderr)
        return CANNOT_RUN
    ended: dict[int, int] = {}
    _watch(agent, lifeline, ended)
    _end_all(agent, ended)
    code = os.waitstatus_to_exitcode(ended[agent])
    return code if code >= 0 else 128 - code


def _watch(agent: int, lifeline: int, ended: dict[int, int]) -> None:
    """Until the agent ends, the runner lets go or a signal comes."""
    import select
    import signal

    signalled, signalling = os.pipe()
    os.set_blocking(signalling, False)
    signal.set_wakeup_fd(signalling)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    os.closerange(0, 2)  # So that the runner sees the agent close them.
    while _reap(ended) and agent not in ended:
        ready = select.select([lifeline, signalled], [], [])[0]
        if lifeline in ready or set(os.read(signalled, 512)) != {signal.SIGCHLD}:
            return


def _reap(ended: dict[int, int]) -> bool:
    """Whether any child is left."""
    try:
        while (found := os.waitpid(-1, os.WNOHANG))[0]:
            ended[found[0]] = found[1]
    except ChildProcessError:
        return False
    return True


def _end_all(agent: int, ended: dict[int, int]) -> None:
    if not _reap(ended) and sys.platform == "linux":
        return
    import signal
    import site
    from contextlib import suppress

    site.main()
    import psutil

    def send(number: int) -> None:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                process.send_signal(number)
        with suppress(OSError):
            os.killpg(agent, number)

    send(signal.SIGTERM)
    deadline = time.monotonic() + _GRACE_SECONDS
    while _reap(ended):
        if time.monotonic() > deadline:
            send(signal.SIGKILL)
        time.sleep(0.02)
    with suppress(OSError):
        os.killpg(agent, signal.SIGKILL)


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), sys.argv[2:]))
