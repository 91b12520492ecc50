import re

import pytest

from devtools.servers.portal import SOURCE_ROOT
from tests.docs.pages import PACKAGES, PAGES, README, Page

pytestmark = pytest.mark.sqlite
SOURCE_PATH = re.compile(rf"(?:{'|'.join(PACKAGES)}|templates|tests|docs|\.ci)/[\w./*-]*")


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in page.links:
        assert file.exists()
        assert not anchor or anchor in Page(file).anchors, f"{file.name} has no #{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_every_source_path_that_a_page_names_exists(page):
    named = [code for code in page.code if SOURCE_PATH.fullmatch(code)]
    places = (SOURCE_ROOT, SOURCE_ROOT / "templates")
    assert [path for path in named if not any(any(place.glob(path)) for place in places)] == []


def test_the_readme_leads_to_every_page():
    assert {page.path for page in PAGES} - {file for file, _ in README.links} == {README.path}


def test_every_page_that_the_source_names_exists():
    files = [
        file for package in PACKAGES for kind in ("py", "po") for file in SOURCE_ROOT.glob(f"{package}/**/*.{kind}")
    ]
    named = {(file, path) for file in files for path in re.findall(r"docs/[\w/-]+\.md", file.read_text("utf-8"))}
    assert named
    assert [(file, path) for file, path in named if not (SOURCE_ROOT / path).exists()] == []
