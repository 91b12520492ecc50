"""What a person is shown of a change. The diffs are real git's."""

import html
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from messaging.storage import attachments, storage_name
from tasks.diffs.files import files_of
from tasks.diffs.lines import lines_of
from tests.admin.desk import Desk
from tests.tasks.board import act, decide, hand_in, read
from tests.tasks.changes import COMMIT, DIFF, OTHER, a_change, handed_in

pytestmark = [pytest.mark.slow, pytest.mark.sqlite]
POEM = "".join(f"line {number}\n" for number in range(1, 41))


@pytest.fixture
def desk(owner):
    return Desk(owner)


@pytest.fixture
def diff(tmp_path_factory):
    """What git prints between two trees, each given as its files."""

    def between(*trees):
        folder, ids = tmp_path_factory.mktemp("repository"), []

        def git(*arguments):
            alone = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
            return subprocess.check_output(["git", *arguments], cwd=folder, env=alone)

        git("init", "-q")
        for files in trees:
            for name, content in files.items():
                (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
            git("add", "-A")
            ids.append(git("write-tree").strip())
            for name in files:
                (folder / name).unlink()
        return git("diff-tree", "-r", "-p", "-M", "--full-index", *ids)

    return between


def shown(page, part="diff"):
    """Each file's text by its name, and its changed lines as (sign and number, text)."""
    start = page.index(f'id="{part}"')
    end = page.index('id="diff"') if part == "since" else len(page)
    files = {}
    for one in re.findall(r'<details class="diff-file".*?</details>', page[start:end], re.DOTALL):
        lines = re.findall(r'data-number="(\d*)"><(ins|del)>(.*?)</\2>', one)
        changed = [(f"{'+' if tag == 'ins' else '-'}{number}", html.unescape(text)) for number, tag, text in lines]
        files[html.unescape(re.search("<code>(.*?)</code>", one)[1])] = (one, changed)
    return files


def follow(desk, page, words):
    link = re.search(rf'href="([^"]+)">(?:<span[^>]*></span>)?{words}', page)
    return link and desk.client.get(html.unescape(link[1])).text


def test_each_kind_of_file_is_named_and_its_lines_numbered(desk, manager, writer, diff):
    before = {"a b": POEM, "gone": "bye\n", "старое.txt": "x\n" * 9, "-n.sql": "-- a\n--\n", "dos": "a\n"}
    after = {"a b": POEM.replace("line 20\n", "二十\n"), '新 "名".txt': "x\n" * 9, "-n.sql": "++ b\n", "dos": "a\r\n"}
    task = handed_in(manager, writer, diff=diff(before, after | {"logo.png": b"\0\1", "latin": b"caf\xe9"}))

    files = shown(desk.read("tasks_task_change", task["id"]))

    assert {name: lines for name, (_text, lines) in files.items()} == {
        "-n.sql": [("-1", "-- a"), ("-2", "--"), ("+1", "++ b")],
        "a b": [("-20", "line 20"), ("+20", "二十")],
        "dos": [("-1", "a"), ("+1", 'a<span class="cr"></span>')],
        "gone": [("-1", "bye")],
        "latin": [("+1", "caf\\xe9")],
        "logo.png": [],
        'старое.txt → 新 "名".txt': [],
    }
    assert "A binary file" in files["logo.png"][0]
    assert "deleted" in files["gone"][0]
    assert "renamed" in files['старое.txt → 新 "名".txt'][0]


def test_nothing_hides_or_poses_as_another_file(desk, manager, writer, diff):
    text = "ok\u202e;evil\rdiff --git a/x b/x\n<script>\x1b[2K\n"
    task = handed_in(manager, writer, diff=diff({}, {"a\nb\u200b": text}))

    page = desk.read("tasks_task_change", task["id"])

    [(name, (_text, lines))] = shown(page).items()
    assert name == "a<mark>\\n</mark>b<mark>\\u200b</mark>"
    assert lines[0] == ("+1", "ok<mark>\\u202e</mark>;evil<mark>\\r</mark>diff --git a/x b/x")
    assert "<ins>&lt;script&gt;<mark>\\x1b</mark>[2K</ins>" in page


def test_a_20_mb_diff_comes_in_parts_and_crowds_out_no_other_file(desk, manager, writer):
    count = 2_000_000
    huge = b"diff --git a/big b/big\n@@ -0,0 +1,%d @@\n" % count + b"+12345678\n" * (count - 1) + b"+the end\n"
    wide = b"diff --git a/wide b/wide\n@@ -0,0 +1 @@\n+" + "я".encode() * 1_000_000 + b"\n"
    task = handed_in(manager, writer, diff=huge + wide + DIFF)

    page = desk.read("tasks_task_change", task["id"])

    assert len(page) < 300_000
    assert shown(page)["login.py"][1] == [("-2", "    return False"), ("+2", "    return True")]
    assert shown(follow(desk, page, "It goes on"))["big"][1][0] == ("+400", "12345678")
    assert set(shown(follow(desk, shown(page)["wide"][0], "It goes on"))["wide"][1][0][1]) == {"я"}
    last = desk.read("tasks_task_diff", task["id"], lines_from=len(huge) - 9)
    assert shown(last)["big"][1] == [(f"+{count}", "the end")]


@pytest.mark.parametrize("folder", ["", "long/" * 800], ids=["short names", "long names"])
def test_every_one_of_many_files_can_be_reached(folder, desk, manager, writer):
    content = b"".join(DIFF.replace(b"login", f"{folder}{one}".encode()) for one in range(130))
    task = handed_in(manager, writer, diff=content)

    names, page = [], desk.read("tasks_task_change", task["id"])
    while page:
        assert len(page) < 200_000
        names += shown(page)
        page = follow(desk, page, "Read the next files")

    assert names == [f"{folder}{one}.py" for one in range(130)]


PIECES = [
    b"diff --git ",
    b"a/x b/x",
    b'"\\',
    b'"',
    b"\n",
    b"\n",
    b"@@ -1 +1 @@",
    b"+",
    b"-",
    b" ",
    "я".encode(),
    b"\xff",
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join), st.integers(1, 9))
def test_whatever_was_uploaded_its_parts_add_up_to_the_whole(content, size):
    files = list(files_of(content))
    assert b"".join(content[file.start : file.end] for file in files) == content
    for file in files:
        assert isinstance(file.name, str)
        assert next(files_of(content, file.end - 1)) == next(files_of(content, file.start)) == file
        whole, _end = lines_of(file, 0, most_lines=99, most_bytes=999)
        parts, place = [], file.body
        while place < file.end:
            lines, place = lines_of(file, place, most_lines=2, most_bytes=size)
            parts += lines
        assert "".join(line.text for line in parts) == "".join(line.text for line in whole)
        assert {(line.kind, line.number) for line in parts} == {(line.kind, line.number) for line in whole}


def test_a_second_attempt_shows_what_changed_since_the_first(desk, owner, manager, writer, diff):
    base = {"poem": POEM, "same": "a\n", "undone": "a\n", "moved": "a\n"}
    poem = POEM.replace("line 5\n", "five\n5\n").replace("line 20\n", "twenty\n")
    first = base | {"poem": poem, "same": "b\n", "undone": "b\n", "moved": "b\n", "fresh": "1\n2\n"}
    poem = POEM.replace("line 5\n", "five\n5\n").replace("line 40\n", "forty\n")
    second = first | {"poem": poem, "undone": "a\n", "extra": "c\n", "fresh": "1\n2\n3\n"}
    task = handed_in(manager, writer, diff=diff(base, first))
    assert 'id="since"' not in desk.read("tasks_task_change", task["id"])
    act(owner, "return", task, feedback="Not twenty")
    hand_in(writer, task, change=a_change(writer, diff(base | {"moved": "z\n"}, second), commit=OTHER))

    since = shown(desk.read("tasks_task_change", task["id"]), "since")

    assert {name: lines for name, (_text, lines) in since.items()} == {
        "poem": [("-21", "twenty"), ("+21", "line 20"), ("-41", "line 40"), ("+41", "forty")],
        "fresh": [("+3", "3")],
        "extra": [("+1", "c")],
        "moved": [],
        "undone": [],
    }
    assert "cannot be compared line by line" in since["moved"][0]
    rest = follow(desk, since["moved"][0], "Read this file’s diff")
    assert shown(rest)["moved"][1] == [("-1", "z"), ("+1", "b")]
    assert "this one does not" in since["undone"][0]


def test_the_card_leads_to_the_diff_where_the_person_accepts(desk, owner, manager, writer):
    task = handed_in(manager, writer)

    page = follow(desk, desk.read("index"), "Read the diff")

    assert "login.py" in shown(page)
    assert COMMIT in page
    assert "It closes when its change has landed" in decide(desk, page, task, "accept")
    assert read(owner, task)["landing"]


def test_only_the_commit_that_was_shown_is_accepted(desk, owner, manager, writer):
    task = handed_in(manager, writer)
    pages = [desk.read("index"), desk.read("tasks_task_change", task["id"]), desk.read("tasks_task_diff", task["id"])]
    act(owner, "return", task, feedback="Again")
    hand_in(writer, task, change=a_change(writer, commit=OTHER))

    for page in pages:
        assert "changed while you were reading" in decide(desk, page, task, "accept")
    assert not read(owner, task)["landing"]
    assert 'value="accept"' not in desk.read("tasks_task_diff", task["id"], attempt=1)


def test_a_lost_diff_and_a_mangled_address_are_no_crash(desk, manager, writer):
    task = handed_in(manager, writer)
    for query in ({"attempt": 7}, {"lines_from": -1}, {"files_from": "x"}, {"lines_from": 10**30}):
        assert desk.get("tasks_task_diff", task["id"], **query).status_code == 404
    assert desk.get("tasks_task_diff", task["id"], lines_from=10**6).status_code == 200

    attachments().delete(storage_name(task["reports"][0]["change"]["diff_sha256"]))

    assert "no longer in the portal’s storage" in desk.read("tasks_task_change", task["id"])


def test_a_tasks_page_opens_while_the_storage_is_away(desk, manager, writer, monkeypatch):
    task = handed_in(manager, writer)
    monkeypatch.setattr(attachments(), "open", lambda name: 1 / 0)

    assert "cannot use its storage of files" in desk.read("tasks_task_change", task["id"])
