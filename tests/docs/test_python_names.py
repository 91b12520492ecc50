import re
from pkgutil import resolve_name

import pytest

from tests.docs.pages import PACKAGES, PAGES

pytestmark = pytest.mark.sqlite
DOTTED = re.compile(rf"(?:{'|'.join(PACKAGES)})(?:\.\w+)+")
FILE_NAME = re.compile(r".*\.(?:sqlite3|zip)")


@pytest.mark.parametrize(
    "name",
    sorted({code for page in PAGES for code in page.code if DOTTED.fullmatch(code) and not FILE_NAME.fullmatch(code)}),
)
def test_a_python_name_in_the_manual_can_be_imported(name):
    assert resolve_name(name) is not None
