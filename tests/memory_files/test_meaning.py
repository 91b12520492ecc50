"""An imported note says by itself what it said in its file."""

import pytest

from portal.client.memory_files.notes import TooMuch, read

pytestmark = pytest.mark.sqlite

BOTH = ["In tests, always: Reset it", "In production, never: Reset it"]
PAGES = {
    "In tests, always:\n\n- Reset it\n\nIn production, never:\n\n- Reset it": BOTH,
    "In tests, always:\n- Reset it\nIn production, never:\n- Reset it": BOTH,
    "In tests, always\n\n1. Reset it\n\nIn production, never\n\n1. Reset it": BOTH,
    "- In tests, always:\n- Reset it\n- In production, never:\n- Reset it": BOTH,
    "In tests, always:\n\nReset it\n\nIn production, never:\n\n> Reset it": BOTH,
    "# Shop\n## In tests, always\n- Reset it\n## In production, never\n### Rules\n- Reset it": BOTH,
    "# Never\n- Push\n<!-- why -->\n* Merge": ["Never: Push", "Never: Merge"],
    "Never:\n- Push\n\n<!-- why -->\n* Merge\n\nAlso:\n- Tag": ["Never: Push", "Never: Merge", "Never: Also: Tag"],
    "Do none of the following.\n- Push": ["Do none of the following. Push"],
    "Never do any of this live.\n\n- Push": ["Never do any of this live. Push"],
    "Avoid in production.\n- Push": ["Avoid in production. Push"],
    "Commands that an agent must never run\n\n- Push": ["Commands that an agent must never run: Push"],
    "Запрещено в продакшене.\n- Сбрасывать базу": ["Запрещено в продакшене. Сбрасывать базу"],
    "生产环境禁止。\n- 重置数据库": ["生产环境禁止。 重置数据库"],
    "We write Go.\n\n- Run gofmt": ["We write Go.", "Run gofmt"],
    "**Live**\n\nNever:\n- Push\n\nAlways:\n- Ask": ["**Live**: Never: Push", "**Live**: Always: Ask"],
    "**Never:**\n\nPush.\n\nMerge.": ["**Never:** Push.", "**Never:** Merge."],
    "Never do this:\n## Git\n- Push\n## Data\n- Drop": ["Never do this: Git: Push", "Never do this: Data: Drop"],
    "<forbidden>\n- Push\n\n- Merge\n</forbidden>\n- Ask": ["forbidden: Push", "forbidden: Merge", "Ask"],
    "<details>\n<summary>Obsolete</summary>\n\n- Use pip\n</details>\n\n- Use uv": ["Obsolete: Use pip", "Use uv"],
    "## Never push to main\n## Git\n- Rebase": ["Never push to main", "Git: Rebase"],
    "Never push.\n---\n- Rebase": ["Never push.", "Rebase"],
    "- No pushes\n- No tags\n\nExcept hotfixes.": ["No pushes\nExcept hotfixes.", "No tags\nExcept hotfixes."],
    "Never push.\n\nExceptions:\n- docs\n- typos": ["Never push.\nExceptions:\n- docs\n- typos"],
    "- Never:\n  - push\n    - to main": ["Never:\n- push\n  - to main"],
    "To release:\n1. Tag\n2. Push": ["To release: 1. Tag\n2. Push"],
    "- Never run\n```\nrm -r .\n```\nin the root": ["Never run\n```\nrm -r .\n```\nin the root"],
    "Avoid:\n\n|Cmd|Why|\n|-|-|\n|a|slow|\n|`b | c`|lossy|": [
        "Avoid: Cmd: a; Why: slow",
        "Avoid: Cmd | Why: `b | c`|lossy",
    ],
    "|Use|\n|-|\n|uv|\nNever:\n- pip": ["Use: uv", "Never: pip"],
    "Never:\n- push\n\n|Use|\n|-|\n|uv|": ["Never: push", "Use: uv"],
    "Never:\n- push\n\nRULE: Ask.\nRULE: Wait.": ["Never: push", "RULE: Ask.", "RULE: Wait."],
    "> Reviewers\n> >= 2": ["Reviewers\n>= 2"],
    "CRITICAL: Never edit it.\nCRITICAL: Tests live in qa/\nWARNING: Ask.": [
        *("CRITICAL: Never edit it.", "CRITICAL: Tests live in qa/", "WARNING: Ask.")
    ],
    "WARNING: disk low\nWARNING: disk full\nCRITICAL: write failed": [
        "WARNING: disk low\nWARNING: disk full\nCRITICAL: write failed"
    ],
    '---\npaths:\n  - "a/*.{ts,js}"\n  - b/**\n---\n- Use tabs': [
        "For files that match `a/*.{ts,js}`, `b/**`: Use tabs"
    ],
    "В проде нельзя\n- Сбрасывать базу\n\n生产环境禁止：\n- 重置": [
        "В проде нельзя: Сбрасывать базу",
        "生产环境禁止： 重置",
    ],
}


@pytest.mark.parametrize(("page", "said"), PAGES.items(), ids=range(len(PAGES)))
def test_a_note_keeps_the_words_that_its_meaning_depends_on(page, said):
    assert [note.wording for note in read(page).notes] == said


@pytest.mark.parametrize("front", ['+++\nscope = "project"\n+++', "---\n# mine\nscope: project\n---"])
def test_all_that_is_in_no_note_is_listed(front):
    reading = read(f"{front}\n# Shop\n<!-- never push -->\n\n<img src=a.png>\n\n- ...\n- Use uv\n## Deploys")

    assert [note.wording for note in reading.notes] == ["Use uv"]
    assert [what for _line, what in reading.left_out] == [
        *("front matter", "heading", "comment", "markup", "no words", "heading")
    ]


@pytest.mark.parametrize(
    ("page", "says"), [("- a\n" * 600, "line 501"), ("x" * 3999 + ":\n- push", "line 2")], ids=["many", "long"]
)
def test_a_file_past_a_limit_is_refused_with_the_line(page, says):
    with pytest.raises(TooMuch, match=says):
        read(page)


@pytest.mark.parametrize(
    ("page", "lines"),
    [
        ("We write Go.\n- Run gofmt\n\nThe live site is not the place.\n- Reset it", [4]),
        ("In production, never:\n\nReset it\n\nDrop it", [1]),
        ("In production, never:\n- Reset it\n\nWe write Go.", []),
    ],
)
def test_a_ban_that_may_reach_further_than_it_was_joined_is_named(page, lines):
    assert read(page).not_joined == lines
