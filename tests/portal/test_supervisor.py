import re
import sys

from portal.runtime.supervisor import Child, Supervisor


def test_a_child_that_keeps_dying_is_started_ever_more_slowly(tmp_path, capsys):
    child = Child("worker", [sys.executable, "-S", "-c", "raise SystemExit(3)"], {}, tmp_path)
    supervisor = Supervisor()
    supervisor.keep(child)

    supervisor.watch(until=lambda: child.failures == 3)

    assert re.findall(r"status 3\. Starting it again in (\S+) s", capsys.readouterr().err) == ["0.25", "0.5", "1"]
