"""First words match one simple command, and nothing that a shell would read as more."""

import shlex
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.invisible import SPELLED, spelled_out
from runs.matching import begins_with

pytestmark = pytest.mark.sqlite

DANGERS = [*";&|<>`$\\\n\r\t\v\f\x1b\x85\xa0\u200b\u2028\u202e\u3000\u3164\ufe0f\ufeff\u201d\uff1b", "$(x)", "<(x)"]
HARMLESS = [*"  ''\"\"=*?[]~%^-./:,@é", "other", " other", "'a b'", '"a (b)"', "'#!'"]
ANYTHING = st.lists(st.sampled_from(HARMLESS * 4 + DANGERS + [*"(){}!#"]), max_size=8).map("".join)


@pytest.mark.parametrize(
    "rest", ["", " origin main", "  -u origin", ' -o "fix(cart): don\'t"', " 'a #1!'", " tests/*.py", " ветка x=1"]
)
def test_a_simple_command_matches_its_first_words(rest):
    assert begins_with(f"git push{rest}", "git push")


@pytest.mark.parametrize(
    "command",
    [
        *("", "git", "git pushy", "git push-all", "git push'x'", "git -c a=b push", "Git push", " git push"),
        *("A=1 git push", "git push 'open", "git push *(e:x:)", "git push {a,b}", 'git push "!!"', "git push #'"),
        *("git push ", "git push origin  "),
    ],
)
def test_other_commands_do_not(command):
    assert not begins_with(command, "git push")


@pytest.mark.parametrize("first_words", ["", " ", "A=1", "A=1 git"])
def test_no_words_or_an_assignment_match_nothing(first_words):
    assert not begins_with("A=1 git push", first_words)
    assert not begins_with("git push", first_words)


@given(ANYTHING, st.sampled_from(DANGERS), ANYTHING)
def test_nothing_that_chains_redirects_substitutes_or_hides_matches(before, danger, after):
    assert not begins_with(f"git push {before}{danger}{after}", "git push")


@settings(max_examples=400)
@given(ANYTHING)
def test_a_real_shell_runs_a_match_as_one_command_with_those_first_words(tmp_path, rest):
    command = f"allowed word{rest}"
    if begins_with(command, "allowed word"):
        assert shlex.split(command)[:2] == ["allowed", "word"]
        # With no PATH and in an empty folder, all that it can run is these two.
        script = f'PATH=; allowed() {{ echo "allowed $1"; }}; other() {{ echo other >&2; }}\n{command}'
        for shell in filter(None, map(shutil.which, ["sh", "bash"])):
            ran = subprocess.run([shell, "-c", script], cwd=tmp_path, env={}, capture_output=True, check=True)
            assert (ran.stdout, ran.stderr, list(tmp_path.iterdir())) == (b"allowed word\n", b"", [])


@given(st.lists(st.text(max_size=4) | st.sampled_from([*DANGERS, "⟨U+0041⟩"])).map("".join))
def test_spelling_out_leaves_only_printable_text_and_loses_nothing(text):
    shown = spelled_out(text)
    assert shown.isprintable()
    assert SPELLED.sub(lambda found: chr(int(found[0][3:-1], 16)), shown) == text
