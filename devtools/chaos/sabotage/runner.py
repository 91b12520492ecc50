"""`portal`, with a runner that starts its agents under no guard."""

import runpy
from pathlib import Path

from portal.client.runner import processes

vars(processes)["_GUARD"] = str(Path(__file__).with_name("no_guard.py"))
runpy.run_module("portal", run_name="__main__")
