import pytest
from django.db import connection

from devtools.chaos.run import run


def test_killing_each_part_in_mid_traffic_breaks_no_guarantee():
    large = connection.vendor == "postgresql"
    parts = 14 if large else 11
    outcome = run(large=large, kills=parts, writes=800, seed=1)

    assert outcome.findings == []
    assert len(outcome.kills) == parts
    assert all(outcome.evidence.answers(did) for did in ("send", "finish", "complete", "decide"))
    assert {run["status"] for run in outcome.evidence.runs.values()} >= {"finished", "failed", "lost"}
    assert outcome.evidence.endings
    assert outcome.evidence.acknowledged


@pytest.mark.sqlite
def test_the_checker_catches_a_portal_that_breaks_each_guarantee():
    outcome = run(large=False, kills=0, writes=800, seed=1, sabotage=True)
    assert {finding.kind for finding in outcome.findings} >= {
        "lost",
        "doubled",
        "two holders",
        "letter",
        "notification",
        "two runs",
        "two agents",
        "token",
        "claim",
        "process",
        "skipped",
        "transcript",
    }
