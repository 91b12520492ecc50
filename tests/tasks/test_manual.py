import re
from pathlib import Path

from tasks.moves import transitions


def test_the_manuals_diagram_is_the_table_of_moves():
    manual = (Path(__file__).parents[2] / "docs/reference/board.md").read_text(encoding="utf-8")
    assert set(re.findall(r"(\w+) --> (\w+):", manual)) == transitions()
