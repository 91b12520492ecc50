import tomllib

import pytest

from portal.client.errors import Refused
from portal.client.memory_files.block import BEGIN
from portal.client.memory_files.layout import DEFAULTS, MANIFEST
from portal.client.memory_files.pulling import RECORD, carry_out, plan
from tests.memory_files.entries import entry

pytestmark = pytest.mark.sqlite

EVERYTHING = [
    *(entry(number, name) for number, name in enumerate(DEFAULTS, 1)),
    entry(9, "system_rules", type="behaviour_style"),
    entry(10, "daily_memory", day="2026-04-02"),
]
MOVED = """
version = "0.1"
[targets.long_term_memory]
mode =\xa0"Single"
paths = 'notes\\all.md'
structured = false
[targets.tool_rules]
mode = "single"
paths = ["./notes/all.md"]
[targets.system_rules]
mode = "split"
paths = ["SOUL.md", "CLAUDE.md"]
[targets.daily_memory]
mode = "pattern"
paths = ["COMMON/YYYY/MM-DD.md"]
[targets.project_facts]
mode = "directory"
paths = ["docs/"]
[targets.reusable_lessons]
mode = "single"
paths = ["missing/lessons.md"]
fallback_paths = ["lessons.md"]
[targets.learning_candidates]
mode = "single"
paths = ["~/candidates.md"]
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return (tmp_path / "project").resolve()


def pull(folder, entries):
    carry_out(folder, plan(folder, entries))


def held(folder):
    """The ids in each file that has any."""
    found = {
        path.relative_to(folder).as_posix(): [
            int(line.split()[1][2:]) for line in path.read_text().splitlines() if line.startswith("- m:")
        ]
        for path in folder.rglob("*.md")
    }
    return {name: ids for name, ids in found.items() if ids}


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_ino) for path in folder.rglob("*") if path.is_file()}


def test_each_class_goes_to_its_default_file(folder):
    pull(folder, EVERYTHING)

    assert held(folder) == {
        "AGENTS.md": [1],
        "SOUL.md": [9],
        "TOOLS.md": [2],
        "MEMORY.md": [3],
        "memory/reusable-lessons.md": [4],
        "memory/project-facts.md": [5],
        "memory/proactive-state.md": [6],
        "memory/2026-03-01.md": [7],
        "memory/2026-04-02.md": [10],
        "memory/working-buffer.md": [8],
    }
    assert not (folder / RECORD).exists()


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_manifest_moves_memory_out_of_the_default_files(folder, encoding, newline):
    pull(folder, EVERYTHING)
    (folder / MANIFEST).write_text(MOVED, encoding, newline=newline)
    pull(folder, EVERYTHING)

    assert held(folder) == {
        "CLAUDE.md": [1],
        "SOUL.md": [9],
        "notes/all.md": [2, 3],
        "lessons.md": [4],
        "docs/project-facts.md": [5],
        "memory/proactive-state.md": [6],
        "COMMON/2026/03-01.md": [7],
        "COMMON/2026/04-02.md": [10],
        "memory/working-buffer.md": [8],
    }


@pytest.mark.parametrize("manifest", ["", MOVED], ids=["defaults", "manifest"])
def test_a_second_pull_touches_nothing_and_retired_memory_leaves_every_file(folder, manifest):
    (folder / MANIFEST).write_text(manifest)
    pull(folder, EVERYTHING)
    first = snapshot(folder)

    pull(folder, EVERYTHING[::-1])
    assert snapshot(folder) == first

    (folder / MANIFEST).unlink()
    pull(folder, [])
    assert {content for content, _inode in snapshot(folder).values()} == {b""}


def test_the_fallback_is_used_only_while_the_first_path_is_missing(folder):
    (folder / MANIFEST).write_text(MOVED)
    pull(folder, [entry(4, "reusable_lessons")])
    (folder / "missing").mkdir()
    (folder / "missing/lessons.md").touch()
    pull(folder, [entry(4, "reusable_lessons")])

    assert held(folder) == {"missing/lessons.md": [4]}


def test_a_file_keeps_its_mode_and_links_to_one_file_share_its_block(folder):
    (folder / "CLAUDE.md").write_bytes(b"Mine")
    (folder / "CLAUDE.md").chmod(0o640)
    for name in ("AGENTS.md", "TOOLS.md", "SOUL.md"):
        (folder / name).symlink_to("CLAUDE.md")

    pull(folder, EVERYTHING[:2])

    assert held(folder)["CLAUDE.md"] == [1, 2]
    assert (folder / "AGENTS.md").is_symlink()
    assert (folder / "CLAUDE.md").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("link", ["TOOLS.md", "memory", RECORD])
def test_a_link_that_leads_outside_is_refused_before_anything_is_written(folder, link):
    (folder / link).symlink_to(folder.parent if link == "memory" else folder.parent / "outside.md")

    with pytest.raises(Refused, match="leads outside"):
        pull(folder, EVERYTHING)
    assert snapshot(folder.parent) == {}


def test_a_forged_record_reaches_nothing_outside(folder):
    pull(folder.parent, [entry()])
    (folder / RECORD).write_text("../MEMORY.md\n")

    pull(folder, [])

    assert held(folder.parent) == {"MEMORY.md": [1]}


def test_one_damaged_file_stops_every_write(folder):
    (folder / "TOOLS.md").write_text(f"{BEGIN}\nMine, below a marker that lost its pair\n")
    before = snapshot(folder)

    with pytest.raises(Refused, match=r"TOOLS\.md: The portal:memory markers"):
        pull(folder, EVERYTHING)
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ('mode = "single"\npaths = ["a.md"]\nstructured = "maybe"', "true or false"),
        ('mode = "single"\npaths = ["notes\\new.md"]', "Write / between folders"),
        ('mode = "single"\npaths = ["a.md", "b.md"]', "takes one path"),
        ('mode = "single"\npath = "a.md"', "Did you mean `paths`"),
        ('mode = "many"\npaths = ["a.md"]', "Set `mode`"),
        ('mode = "single"\npaths = ["a.md"]\n[targets.tools]', r"\[targets.tools\] There is no such class"),
        ("mode = single", "line 2"),
    ],
)
def test_a_manifest_that_cannot_be_followed_is_refused_with_the_cause(folder, table, says):
    (folder / MANIFEST).write_text("[targets.tool_rules]\n" + table.format(outside=folder.parent))

    with pytest.raises(Refused, match=says):
        pull(folder, EVERYTHING)
    assert list(snapshot(folder.parent)) == [folder / MANIFEST]


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ('mode = "single"\npaths = ["../x.md"]', "leads outside"),
        ('mode = "single"\npaths = ["{outside}/x.md"]', "leads outside"),
        ('mode = "single"\npaths = ["~/x.md"]', "leads outside"),
        ('mode = "single"\npaths = ["~/x.md"]\nfallback_paths = ["a/../../x.md"]', "leads outside"),
        ('mode = "single"\npaths = ["run.sh"]', "is not a Markdown"),
        ('mode = "directory"\npaths = [".git/hooks"]', "outside .git"),
        ('mode = "pattern"\npaths = ["notes/<topic>.md"]', "can fill in only"),
    ],
)
def test_a_target_that_cannot_be_served_is_named_and_the_rest_is_written(folder, table, says):
    (folder / MANIFEST).write_text("[targets.tool_rules]\n" + table.format(outside=folder.parent))

    [withheld] = plan(folder, EVERYTHING).withheld
    pull(folder, EVERYTHING[1:3])

    assert says in withheld.detail
    assert {path.name for path in snapshot(folder.parent)} == {MANIFEST, RECORD, "MEMORY.md"}
    idle = plan(folder, EVERYTHING[2:3])
    assert (idle.withheld, says in idle.notes[0]) == ([], True)


@pytest.mark.parametrize("present", [False, True])
def test_a_path_in_the_home_folder_gives_way_to_its_fallback(folder, monkeypatch, present):
    monkeypatch.setenv("HOME", str(folder.parent))
    if present:
        (folder.parent / "lessons.md").touch()
    table = 'mode = "single"\npaths = ["~/lessons.md"]\nfallback_paths = ["local.md"]\n[targets.team_diary]'
    (folder / MANIFEST).write_text(f"[targets.reusable_lessons]\n{table}")

    notes = plan(folder, []).notes
    pull(folder, [entry(4, "reusable_lessons")])

    assert held(folder.parent) == {"project/local.md": [4]}
    assert ["leads outside" in note for note in notes] == [True] * present + [False]


@pytest.mark.parametrize(
    ("name", "pattern", "file"),
    [
        ("reusable_lessons", "lessons/*.md", "lessons/reusable-lessons.md"),
        ("reusable_lessons", "lessons/**/*", "lessons/reusable-lessons.md"),
        ("daily_memory", "days/*.md", "days/2026-03-01.md"),
        ("daily_memory", "days/YYYY-MM-DD-*.md", "days/2026-03-01-portal.md"),
    ],
)
def test_a_pattern_with_a_star_gets_a_file_that_it_matches(folder, name, pattern, file):
    (folder / MANIFEST).write_text(f'[targets.{name}]\nmode = "pattern"\npaths = ["{pattern}"]')
    pull(folder, [entry(1, name)])

    assert held(folder) == {file: [1]}


def structure(folder, *names):
    table = '[targets.{0}]\nmode = "single"\npaths = ["{0}.md"]\nstructured = true\n'
    (folder / MANIFEST).write_text("".join(map(table.format, names)))


def test_a_structured_target_has_its_front_matter_and_headings_with_entries_or_without(folder):
    needs = {
        "reusable_lessons": ({"scope"}, ["Lessons"]),
        "working_buffer": ({"task_ref", "buffer_status"}, ["Breadcrumbs"]),
        "proactive_state": (
            {"state_mode", "current_objective", "current_blocker", "next_move"},
            ["Current Task State", "Durable Boundaries"],
        ),
    }
    structure(folder, *needs)

    for entries, status in ((EVERYTHING, "active"), ([], "cleared")):
        pull(folder, entries)
        assert not any(edit.changes for edit in plan(folder, entries).edits)
        for name, (keys, headings) in needs.items():
            before, front, body = (folder / f"{name}.md").read_text().split("+++\n")
            header = tomllib.loads(front)
            assert (before, header["target_class"], header.get("buffer_status", status)) == ("", name, status)
            assert header.keys() == {"target_class", "schema_version", "updated_at", *keys}
            assert [line[3:] for line in body.splitlines() if line.startswith("## ")] == headings
            assert body.count("- m:") == bool(entries)


def test_front_matter_that_is_there_only_gains_the_keys_that_it_lacks(folder):
    structure(folder, "reusable_lessons", "working_buffer")
    own = b'updated_at = "2020-01-01T00:00:00Z"\r\nscope = "domain"\r\n[mine]\r\na = 1\r\n+++\r\nMine\r\n'
    (folder / "reusable_lessons.md").write_bytes(b"+++\r\n" + own)
    (folder / "working_buffer.md").write_text("---\ntitle: Mine\n---\n")

    [note] = plan(folder, EVERYTHING).notes
    pull(folder, EVERYTHING)

    added = b'+++\r\ntarget_class = "reusable_lessons"\r\nschema_version = "0.1"\r\n'
    assert (folder / "reusable_lessons.md").read_bytes().startswith(added + own)
    assert (folder / "working_buffer.md").read_text().startswith("---\ntitle: Mine\n---\n")
    assert ("not TOML" in note, held(folder)["working_buffer.md"]) == (True, [8])
