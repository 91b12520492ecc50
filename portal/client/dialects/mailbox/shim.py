"""Writes the `mailbox_cli.py` that old prompts call."""

import sys
from itertools import count
from pathlib import Path

import portal
from portal.client.errors import Refused
from portal.client.rest import Json

_HEAD = '#!/usr/bin/env python3\n"""Forwards to `portal mailbox`. `portal mailbox shim` wrote this file."""\n'
_BODY = """
import os
import subprocess
import sys

# The Python that runs this file need not have the portal. On another machine, the `portal` on the PATH is used.
PYTHON = {python!r}
START = {start!r}

command = [PYTHON, "-P", "-c", START] if os.path.exists(PYTHON) else ["portal"]
sys.exit(subprocess.call(command + ["mailbox"] + sys.argv[1:]))
"""


def write(path: Path) -> Json:
    """Whatever else was at that path is kept beside it."""
    if path.is_dir() or (not path.suffix and not path.exists()):
        path /= "mailbox_cli.py"
    root = str(Path(portal.__file__).parents[1])
    start = f"import sys; sys.path.append({root!r}); from portal.client.cli import main; main(prog_name='portal')"
    written = {"path": str(path)}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink() or (path.exists() and not path.read_bytes().startswith(_HEAD.encode())):
            names = (path.with_name(f"{path.name}.orig{number or ''}") for number in count())
            written["previous"] = str(path.rename(next(name for name in names if not name.exists())))
        path.write_bytes((_HEAD + _BODY.format(python=sys.executable, start=start)).encode())
        path.chmod(0o755)
    except OSError as error:
        raise Refused("invalid", f"Cannot write {path}: {error.strerror}.") from None
    return written
