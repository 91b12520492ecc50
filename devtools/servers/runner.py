"""A real `portal run` beside a throwaway portal, for the demo and the benchmark."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from devtools.servers.portal import SOURCE_ROOT, Portal


@contextmanager
def running(
    portal: Portal, roles: Sequence[str], *options: str, quiet: bool = True
) -> Iterator[subprocess.Popen[bytes]]:
    """It has a new folder, to which those roles are connected, and a home of its own."""
    folder = tempfile.mkdtemp(prefix="work-", dir=portal.folder)
    places = {name: str(portal.folder / name) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")}
    environment = portal.environment | places | {"PYTHONPATH": str(SOURCE_ROOT)}
    for role in roles:
        connect = ["connect", "claude-code", "--url", portal.url, "--token", portal.token(role), "--beside"]
        subprocess.run([*portal.program, *connect], env=environment, cwd=folder, capture_output=True, check=True)
    with subprocess.Popen(
        [*portal.program, "run", *options],
        env=environment,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL if quiet else None,
        process_group=portal.process.pid,  # So it ends with the portal, even if this process is killed.
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.wait()
