import re

import pytest


@pytest.mark.parametrize(
    ("page", "section"),
    [
        ("governance_candidate_changelist", "Memory"),
        ("portal_token_connect", "Connect an agent"),
        ("runs_run_changelist", "Team"),
        ("tasks_schedule_changelist", "Board"),
    ],
)
def test_the_sidebar_marks_the_section_that_a_page_belongs_to(desk, manager, page, section):
    sidebar = re.search('<nav id="sidebar".*?</nav>', desk.read(page), re.DOTALL)[0]
    assert re.findall('aria-current="page">.*?</span>(.*?)</a>', sidebar) == [section]
