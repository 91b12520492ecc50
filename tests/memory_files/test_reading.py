from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portal.client.errors import Refused
from portal.client.memory_files.block import BEGIN, END
from portal.client.memory_files.contracts import contract_in, read_contract
from portal.client.memory_files.documents import read_text
from portal.client.memory_files.notes import notes_in

pytestmark = pytest.mark.sqlite

MEMORY = f"""---
title: Notes
---
# Memory
<!-- keep it short -->
## Deploys

**Never:**

* deploy on Friday
* skip the checks
    - not even lint

To roll back, run
```sh
# not a heading
make undo
```
{BEGIN}
- m:1 (agent shop/writer, 2026-03-01): "Pulled"
{END}
## Люди
• Отвечать кратко

| Host | Use |
|---|---|
| db1 | staging |

[db]: postgres
"""
SKILL = """---
name: "code-review"  # its name
description: Reviews: code
---
# Review

```md
## Memory Contract
- an example -> `tool_rules`
```

## Memory Contract

This skill follows the portal. Notes go draft -> `final`.

Typical outputs:
- review findings -> `learning_candidates`
- repo facts -> `project_facts`

## Steps
- read -> `write`
"""
TYPES = {"review findings": "learning_candidates", "repo facts": "project_facts"}
SAVINGS = [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]


@pytest.mark.parametrize(("encoding", "newline"), SAVINGS)
def test_a_memory_file_gives_its_own_notes_with_their_lines_and_context(tmp_path, encoding, newline):
    (tmp_path / "MEMORY.md").write_text(MEMORY, encoding, newline=newline)

    assert [(note.line, note.text, note.context[1:]) for note in notes_in(read_text(tmp_path / "MEMORY.md"))] == [
        (10, "deploy on Friday", ["Deploys", "**Never:**"]),
        (11, "skip the checks\n- not even lint", ["Deploys", "**Never:**"]),
        (14, "To roll back, run\n```sh\n# not a heading\nmake undo\n```", ["Deploys"]),
        (23, "Отвечать кратко", ["Люди"]),
        (27, "Host: db1; Use: staging", ["Люди"]),
        (29, "[db]: postgres", ["Люди"]),
    ]


def test_a_file_in_another_encoding_is_refused_with_its_line(tmp_path):
    (tmp_path / "MEMORY.md").write_bytes("- one\n- два\n".encode("cp1251"))

    with pytest.raises(Refused, match="Line 2 is not UTF-8"):
        read_text(tmp_path / "MEMORY.md")


@pytest.mark.parametrize(("encoding", "newline"), SAVINGS)
def test_a_contract_is_read_from_its_section_alone(tmp_path, encoding, newline):
    (tmp_path / "skill.md").write_text(SKILL, encoding, newline=newline)
    contract = read_contract(tmp_path)

    assert (contract.name, contract.types, contract.passed_over) == ("code-review", TYPES, [])


@given(
    heading=st.sampled_from(["## Memory Contract", "### 2. **MEMORY CONTRACT**:", "Memory contract\n---"]),
    mark=st.sampled_from(["- ", "* ", "1. ", "  +\t", "• "]),
    name=st.sampled_from(["{}", "`{}`", "**{}**"]),
    arrow=st.sampled_from([" -> ", "->", " → ", " => ", " --> ", "\xa0—>\n    "]),
    target=st.sampled_from(["`{}`", "{}", "**`{}`**.", "`{}` (until reviewed)", "{} - by default"]),
    gap=st.sampled_from(["\n", "  \n\n"]),
)
def test_a_contract_reads_the_same_however_it_is_typed(heading, mark, name, arrow, target, gap):
    items = gap.join(mark + name.format(own) + arrow + target.format(to) for own, to in TYPES.items())
    contract = contract_in(f"{heading}\n{items}", folder_name="review")

    assert (contract.name, contract.types) == ("review", TYPES)


@pytest.mark.parametrize(
    "label",
    ["### Adapter Assumption\n\nThe host has its own map.\n\nHere:\n", "Current adapter examples:", "### Где лежит"],
)
def test_where_a_class_is_stored_is_not_a_mapping_of_a_type(label):
    place = "`daily_memory` -> `notes/DAY.md`"
    contract = contract_in(
        f'+++\nname = "diary"\n+++\n## Memory Contract\n- progress -> `daily_memory`\n\n{label}\n- {place}\n\n'
        "### More\n- adapter faults -> `project_facts`",
        folder_name="x",
    )

    assert contract.types == {"progress": "daily_memory", "adapter faults": "project_facts"}
    assert (contract.name, contract.adapter, contract.passed_over) == ("diary", [place], [])


def test_labels_give_the_other_terms_and_an_item_that_says_nothing_is_reported():
    contract = contract_in(
        "## Memory Contract\n- hints: `working_buffer`\n- **Never long-term:** hints, `drafts`\n- Adapter: files\n"
        "- be careful\n\n### Write rules\n- old -> new\n\n### More\n- facts -> project_facts",
        folder_name="review",
    )

    assert contract.types == {"hints": "working_buffer", "facts": "project_facts"}
    assert (contract.never_long_term, contract.adapter) == (["hints", "drafts"], ["files"])
    assert (contract.write_rules, contract.passed_over) == (["old -> new"], [5])


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("# Skill\n- a -> `b`", "no heading"),
        ("## Memory Contract\nNothing yet.", "maps nothing"),
        ("## Memory Contract\n- a -> `b` -> `c`", "Line 2 must map one name to one class"),
        ("## Memory Contract\n- a -> `b` or `c`", "Line 2 must map one name to one class"),
        ("## Memory Contract\n- a -> `b`\n- a -> `c`", "Line 3 maps “a” a second time"),
        ("## Memory Contract\n## Memory Contract", "Lines 1 and 2"),
        ("---\nname: ../tokens\n---\n## Memory Contract\n- a -> `b`", "no slash"),
    ],
)
def test_a_contract_that_is_not_clear_is_refused_with_its_line(text, says):
    with pytest.raises(ValueError, match=says):
        contract_in(text, folder_name="review")


pages = st.lists(st.sampled_from([*"\n\n-*>|`#: \t", "\n- ", "\n\n", "```", "---", "->", "|-|\n", "1. ", "word"]))


@settings(max_examples=400)
@given(pages.map("".join))
def test_any_page_gives_notes_on_its_lines_and_a_contract_or_a_cause(page):
    for note in notes_in(page):
        assert note.text.strip()
        assert page.split("\n")[note.line - 1].strip()
    with suppress(ValueError):
        assert all(contract_in(f"## Memory Contract\n{page}", folder_name="x").types)


@given(st.lists(st.sampled_from(["- {}", "1. {}", "  - {}", "\n{}", "> {}", "```\n{}\n```", "\n    {}", "<p>{}</p>"])))
def test_no_word_of_a_page_is_lost(shapes):
    words = [f"w{number}x" for number in range(len(shapes))]
    notes = notes_in("\n".join(map(str.format, shapes, words)))
    said = " ".join([*(note.text for note in notes), *{term for note in notes for term in note.terms}])

    assert [said.count(word) for word in words] == [1] * len(words)


@pytest.mark.parametrize(("clean", "typed"), [(" ", "\xa0"), (" ", "\u3000"), ("\n", "  \n")])
def test_pasted_and_trailing_spaces_read_as_plain_ones(clean, typed):
    memory, skill = MEMORY.replace(BEGIN, "").replace(END, ""), SKILL.replace("## Steps", "### Write rules")

    assert notes_in(memory.replace(clean, typed)) == notes_in(memory)
    assert contract_in(skill.replace(clean, typed), folder_name="x") == contract_in(skill, folder_name="x")
