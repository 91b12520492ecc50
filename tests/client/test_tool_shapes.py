import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portal.client.errors import Refused
from portal.client.mcp import pages, table
from portal.client.mcp.fitting import fitted
from portal.client.mcp.tools import PORTAL

pytestmark = pytest.mark.sqlite

TOOLS = {tool.name: tool for tool in PORTAL.tools}
anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["NaN", "1e999", "[{}]"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize("name", table.DIALECTS)
def test_every_dialect_lists_few_small_tools_with_flat_schemas(name):
    listing = [tool.listing(local=True) for tool in table.load(name).tools]

    assert len(listing) <= 22
    assert len(json.dumps({"tools": listing}, separators=(",", ":"))) <= 14_000  # As both transports send it.
    for tool in listing:
        for schema in tool["inputSchema"]["properties"].values():
            assert set(schema) <= {"type", "description", "enum", "items"}
            assert isinstance(schema["type"], str)


def test_the_first_512_characters_of_the_instructions_hold_what_matters():
    for phrase in (
        "Start with `briefing`",
        "Finish what you claim",
        "proposal",
        "Only a cited confirmation",
        "approval",
    ):
        assert phrase in PORTAL.instructions[:512]


def test_numbers_booleans_and_lists_may_arrive_as_strings():
    given = {
        "title": 7,
        "priority": " 1 ",
        "escalation": "True",
        "depends_on": '["#1", 2]',
        "notify": "shop",
        "slug": "",
    }

    assert TOOLS["create_task"].read(given | {"deadline": None}) == {
        "title": "7",
        "priority": 1,
        "escalation": True,
        "depends_on": ["#1", "2"],
        "notify": ["shop"],
    }


@pytest.mark.parametrize(("given", "wait"), [({}, 25), ({"wait": "0"}, 0), ({"wait": 3600}, 50)])
def test_a_wait_ends_before_clients_give_up(given, wait):
    assert TOOLS["claim_letters"].read(given)["wait"] == wait


@pytest.mark.parametrize("filler", [None, "", [], [""]])
@pytest.mark.parametrize("name", table.DIALECTS)
def test_fillers_and_geminis_own_argument_count_as_left_out_in_every_tool(name, filler):
    for tool in table.load(name).tools:
        needed = {key: next(iter(arg.choices), "x") for key, arg in tool.args.items() if arg.required}
        needed |= {key: [{"title": "x"}] for key in needed if tool.args[key].type == "objects"}
        filled = dict.fromkeys(tool.args, filler) | needed | {"wait_for_previous": True}

        assert tool.read(filled) == tool.read(needed)
        for key in needed:
            with pytest.raises(Refused, match=f"{key}: This is required"):
                tool.read(filled | {key: filler})


@pytest.mark.parametrize(
    ("tool", "action", "argument", "takers"),
    [
        ("update_task", "edit", "note", "unblock"),
        ("update_task", "cancel", "feedback", "accept or return"),
        ("update_task", "return", "title", "edit"),
        ("update_task", "release", "lease_seconds", "extend"),
        ("finish_letter", None, "lease_seconds", "extend"),
    ],
)
def test_an_argument_of_another_action_says_which_takes_it(tool, action, argument, takers):
    with pytest.raises(Refused, match=f"{argument}: This goes with the action {takers},"):
        TOOLS[tool].read({"ref": "7", "action": action, argument: "60"})


def test_ten_letters_are_all_shown_when_every_text_in_them_is_as_heavy_as_can_be():
    wide, time = "😀" * 300, "2030-01-01T00:00:00.000000+00:00"
    letter = dict.fromkeys(("from", "to", "subject", "body", "type"), wide) | {"files": [{"name": wide}] * 20}
    letter |= dict.fromkeys(("claimed_at", "lease_expires_at", "created_at"), time)
    letter |= {"confirmation": {"option": wide, "feedback": wide}}

    shown, _ = fitted({"results": [letter | {"ref": f"i:{number}"} for number in range(10)]}, PORTAL.read_on)

    assert [row["lease_expires_at"] for row in shown["results"]] == [time] * 10


def test_every_mistake_in_a_call_is_named_at_once():
    with pytest.raises(Refused) as caught:
        TOOLS["send_letter"].read({"bdy": "Hi", "settle": "perhaps"})

    assert caught.value.extra["fields"] == {
        "bdy": ["There is no such argument. Did you mean `body`?"],
        "body": ["This is required."],
        "settle": ["This must be true or false."],
    }


@given(
    st.sampled_from([("string", str), ("integer", int), ("number", int | float), ("boolean", bool), ("array", list)]),
    anything,
)
def test_an_argument_comes_out_as_its_type_or_is_refused(kind, value):
    try:
        read = table.Arg(kind[0]).read(value)
    except ValueError:
        return
    assert isinstance(read, kind[1])
    assert json.loads(json.dumps(read, allow_nan=False)) == read


@settings(max_examples=40)
@given(st.sampled_from(["x", '"\n', "\x01", "字😀"]), st.integers(0, 65_536), st.integers(1, 10), st.integers(0, 20))
def test_every_claimed_letter_is_shown_and_its_rest_can_be_read(unit, length, count, files):
    body = (unit * length)[:length]
    attached = [{"ref": "f:1", "name": "n" * 255}] * files
    letters = [{"ref": f"i:{number}", "body": body, "files": attached} for number in range(1, count + 1)]

    shown, text = fitted({"results": letters}, "{offset}")

    assert len(text) < 20_000
    assert len(text.encode()) <= 32_000
    assert json.loads(text) == shown
    assert [letter["ref"] for letter in shown["results"]] == [letter["ref"] for letter in letters]
    read, _, mark = shown["results"][0]["body"].partition("\n[cut: ")
    offset = int(mark.split("; ")[1].removesuffix("]")) if mark else None
    while offset is not None:
        page = pages.of_field(letters[0], "body", offset)
        assert fitted(page, "")[0] == page
        read, offset = read + page["text"], page["next_offset"]
    assert read == body


def test_a_list_that_is_cut_goes_on_from_its_last_row():
    rows = [{"id": number, "title": "t" * 250} for number in range(200, 100, -1)]

    shown, _ = fitted({"results": rows, "next_cursor": None}, "")

    assert shown["results"] == rows[: len(shown["results"])]
    assert shown["next_cursor"] == shown["results"][-1]["id"] > 101
    assert "more rows" in shown["cut"]
