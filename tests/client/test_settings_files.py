import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from portal.client.connect import jsonc
from portal.client.connect.settings_files import SettingsFile
from portal.client.errors import Refused

pytestmark = pytest.mark.sqlite

words = st.text('ab "/*,]}\\\né', max_size=4)
values = st.recursive(
    st.none() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
objects = st.dictionaries(words, values, max_size=4)
gaps = st.sampled_from(["", " ", "\n", "\r\n\t", ' // note, "one" }\n', " /* note ] */ "])


@st.composite
def typed(draw, value):
    """The value as someone might type it, with comments and trailing commas."""
    if isinstance(value, dict):
        parts, ends = [f"{json.dumps(key)}{draw(gaps)}:{draw(typed(inner))}" for key, inner in value.items()], "{}"
    elif isinstance(value, list):
        parts, ends = [draw(typed(inner)) for inner in value], "[]"
    else:
        return draw(gaps) + json.dumps(value) + draw(gaps)
    trailing = draw(st.sampled_from(["", ","])) if parts else ""
    return draw(gaps) + ends[0] + draw(gaps) + ",".join(parts) + trailing + draw(gaps) + ends[1] + draw(gaps)


@settings(max_examples=60)
@given(st.data(), objects, objects, values)
def test_adding_to_json_keeps_every_value_and_comment(data, others, servers, entry):
    text = data.draw(typed(others | {"servers": servers}))

    edited = jsonc.put(text, ["servers", "portal", "list", 0], entry)

    assert jsonc.load(edited) == others | {"servers": servers | {"portal": {"list": [entry]}}}
    assert edited.count("note") == text.count("note")


@given(st.data(), st.dictionaries(words, st.integers(), min_size=1), st.sampled_from([None, 2]))
def test_removing_from_json_takes_one_member_and_leaves_strict_json_strict(data, servers, indent):
    key = data.draw(st.sampled_from(sorted(servers)))
    rest = {"servers": {name: value for name, value in servers.items() if name != key}}

    assert jsonc.load(jsonc.remove(data.draw(typed({"servers": servers})), ["servers", key])) == rest
    assert json.loads(jsonc.remove(json.dumps({"servers": servers}, indent=indent), ["servers", key])) == rest


@pytest.mark.parametrize(("indent", "newline"), [(2, "\n"), (4, "\r\n"), ("\t", "\n")])
def test_an_addition_follows_the_layout_of_the_file(indent, newline):
    def saved(data):
        return "\ufeff" + (json.dumps(data, indent=indent) + "\n").replace("\n", newline)

    edited = jsonc.put(saved({"a": {"b": 1}, "z": []}), ["a", "c"], {"d": [2]})

    assert edited == saved({"a": {"b": 1, "c": {"d": [2]}}, "z": []})


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x"  # mine',
        '\ufeff# mine\r\n[mcp_servers.a]\r\ncommand = "a"\r\n',
        '[mcp_servers.a]\ncommand = "a"\n\n[tui]  # mine\nx = 1\n\n[mcp_servers.b]\ncommand = "b"\n',
        'mcp_servers = { a = { command = "a" } }\n',
        'mcp_servers.a.command = "a"\nmodel = "x"\n',
        '[mcp_servers]\na = { command = "a" }\n',
        '[mcp_servers]\na.command = "a"\n',
    ],
)
def test_adding_to_toml_keeps_every_value_and_comment(tmp_path, text):
    (path := tmp_path / "config.toml").write_bytes(text.encode())
    expected = tomllib.loads(text.removeprefix("\ufeff"))
    expected.setdefault("mcp_servers", {})["portal"] = {"command": "portal", "args": ["mcp"]}

    file = SettingsFile(path)
    file.put(["mcp_servers", "portal", "command"], "portal")
    file.put(["mcp_servers", "portal", "args"], ["mcp"])

    assert tomllib.loads(file.text.removeprefix("\ufeff")) == expected
    assert file.text.count("# mine") == text.count("# mine")
    assert file.text.count("\r\n") in (0, file.text.count("\n"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{\n"a": 1\n"b": 2}', "line 3"),
        ("a.json", "{}".encode("utf-16"), "not UTF-8"),
        ("a.json", b"[]", "top level should be an object"),
        ("a.json", b'{"servers": []}', "servers should be an object"),
        ("a.json", b"[" * 100_000, "recursion"),
        ("a.json", b" " * 2_000_000, "larger than 1 MiB"),
        ("a.toml", b"a = 1\nb = \n", "line 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(Refused, match=f"{name}: .*{cause}"):
        SettingsFile(tmp_path / name).read(["servers"], dict)


@settings(max_examples=200)
@given(st.data(), st.dictionaries(words, values, min_size=1, max_size=3), values)
def test_what_was_added_to_json_comes_out_without_a_trace(data, servers, entry):
    text = data.draw(typed({"servers": servers}))

    assert jsonc.remove(jsonc.put(text, ["servers", "portal"], entry), ["servers", "portal"]) == text
