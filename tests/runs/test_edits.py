"""An edit goes unasked only if it is surely of a plain file of the folder."""

import os

import pytest

from portal.client.runner.acp.edits import is_ordinary

pytestmark = pytest.mark.sqlite


@pytest.mark.parametrize("path", ["src/a b.py", "100%.txt", "docs/a:b.md", "app/[id]/$page.tsx", "@types/x.ts"])
def test_an_unusual_name_is_ordinary(tmp_path, path):
    assert is_ordinary(path, tmp_path.resolve())


@pytest.mark.parametrize(
    "path", [" ../x", " /srv/x", ".mcp.json ", "x\n", "file:///srv/x", "%2e%2e/x", "%2Egit/config"]
)
def test_a_name_that_a_program_may_trim_or_decode_is_not(tmp_path, path):
    assert not is_ordinary(path, tmp_path.resolve())


def test_nor_are_programs_and_settings_that_the_environment_puts_in_the_folder(tmp_path, monkeypatch):
    folder = tmp_path.resolve()
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder / "bin"), "tools", ".", ""]))
    monkeypatch.setenv("CODEX_HOME", str(folder / "home"))
    paths = ["src/x.py", "bin/git", "tools/node", "home/config.toml", "node_modules/an-adapter/index.js"]
    assert [path for path in paths if is_ordinary(path, folder)] == ["src/x.py"]
