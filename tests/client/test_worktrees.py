"""Making, reporting and removing a task's worktree, on real repositories."""

import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from portal import limits
from portal.client.git import program_settings, removing, reporting, worktrees
from portal.client.git.repository import GitError, Repository
from portal.client.runner.git_options import GitOptions
from portal.client.runner.workplace import ready
from tests.client.repositories import Shop

pytestmark = pytest.mark.sqlite

TASK = {"id": 7, "ref": "#7", "title": "Fix login", "attempt": 1, "created_at": "2026-01-02T03:04:05.678Z"}
BRANCH = "portal/7-fix-login"
KILLS_ITS_GITS = """import psutil
for git in reversed(psutil.Process().parents()[:2]):
    assert git.name() == "git"
    git.kill()
"""


@pytest.fixture
def shop(tmp_path, monkeypatch):
    made = Shop(tmp_path)
    for name, value in made.variables.items():
        monkeypatch.setenv(name, value)
    return made


def enter(shop, subfolder="", **fields):
    options = GitOptions(repository=Repository.find(shop.root), base="main", subfolder=Path(subfolder), check_seconds=1)
    return ready(options, TASK | fields, "shop/writer")


def changed(shop, change):
    return shop.git("diff", "--name-only", change.fields["base_commit"], change.fields["commit"]).split()


def refuse_commits(shop):
    shop.write({".git/hooks/pre-commit": "#!/bin/sh\necho Not today; exit 1\n"})
    (shop.root / ".git/hooks/pre-commit").chmod(0o755)


def test_any_title_gives_a_branch_and_stays_text(shop):
    titles = {
        "--force; $(touch x) `y`": "force-touch-x-y",
        "../../a.lock @{1} ~^:?*[\\": "a-lock-1",
        "Исправить вход 登录": "исправить-вход-登录",
        "🙂 …": "task",
        "𠀀" * 200: "𠀀" * 40,
    }
    for number, (title, words) in enumerate(titles.items()):
        worktree = enter(shop, id=number, title=title)
        shop.write({"a": "a"}, worktree.folder)
        assert reporting.of_worktree(worktree, TASK | {"title": title}).fields["branch"] == f"portal/{number}-{words}"
        assert shop.git("log", "-1", "--format=%s", worktree.branch) == title


def test_the_same_number_from_another_portal_and_a_branch_of_the_users_are_kept_apart(shop):
    shop.git("branch", BRANCH)
    first, other = enter(shop), enter(shop, created_at="2026-05-05T00:00:00Z")

    assert (first.branch, other.branch) == (f"{BRANCH}-2", f"{BRANCH}-3")
    assert enter(shop, title="New", created_at="2026-01-02T06:04:05.678+03:00").folder == first.folder


def test_a_worktree_follows_the_base_until_it_has_work_and_is_made_again_from_its_branch(shop):
    folder = enter(shop).folder
    shop.commit({"step.txt": "landed\n"})
    assert (enter(shop).folder / "step.txt").exists()

    shop.commit({"mine.txt": "mine\n"}, folder)
    shop.commit({"later.txt": "later\n"})
    shutil.rmtree(folder)
    assert {path.name for path in enter(shop).folder.glob("*.txt")} == {"shop.txt", "list.txt", "step.txt", "mine.txt"}


def test_odd_paths_a_binary_file_and_a_rename_are_reported_whatever_the_settings(shop):
    worktree = enter(shop)
    names = ["with space.txt", "файл 文件.txt", "-rf", "--help", "..a", ":(glob)*", "line\nbreak", os.fsdecode(b"\xff")]
    shop.write(dict.fromkeys(names, "text\n") | {"a.png": b"\0\1", ".gitattributes": "* -diff\n"}, worktree.folder)
    (worktree.folder / "shop.txt").rename(worktree.folder / "store.txt")
    for setting in ("diff.noprefix=true", "diff.renames=false", "color.ui=always", "diff.external=false"):
        shop.git("config", *setting.split("="))

    change = reporting.of_worktree(worktree, TASK)

    assert [change.fields[name] for name in ("files", "insertions", "deletions")] == [11, 9, 0]
    assert change.diff.count(b"\n+text\n") == len(names)
    for part in ("rename from shop.txt\nrename to store.txt", "Binary files /dev/null and b/a.png", "+++ b/файл 文件"):
        assert part.encode() in change.diff


def test_a_diff_past_the_limit_is_refused_and_the_work_is_kept(shop, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    worktree = enter(shop)
    shop.write({"big.txt": "line\n" * 1000}, worktree.folder)

    with pytest.raises(GitError, match="may have 1,000"):
        reporting.of_worktree(worktree, TASK)
    assert shop.git("ls-tree", "--name-only", BRANCH, "big.txt") == "big.txt"


def test_work_is_committed_with_no_identity_a_refusing_hook_a_missing_key_and_stale_locks(shop, monkeypatch):
    worktree = enter(shop)
    refuse_commits(shop)
    shop.git("config", "--remove-section", "user")
    shop.git("config", "user.useConfigOnly", "true")
    shop.git("config", "commit.gpgSign", "true")
    shop.write({f".git/refs/heads/{BRANCH}.lock": "", worktree.git_dir / "index.lock": "", worktree.folder / "a": "a"})
    own = shop.leave_own_work()
    with monkeypatch.context() as inside_a_hook:
        inside_a_hook.setenv("GIT_DIR", str(shop.root / ".git"))
        change = reporting.of_worktree(worktree, TASK)

    assert (changed(shop, change), shop.state()) == (["a"], own)


def test_the_lock_of_a_git_that_still_runs_is_left(shop, monkeypatch):
    monkeypatch.setattr("portal.client.git.committing._LOCK_PATIENCE_SECONDS", 0)
    worktree = enter(shop)
    (lock := worktree.git_dir / "index.lock").touch()
    with subprocess.Popen(["git", "cat-file", "--batch"], cwd=worktree.folder, stdin=subprocess.PIPE):
        with pytest.raises(GitError, match="Another git is at work"):
            reporting.of_worktree(worktree, TASK)
        assert lock.exists()


@pytest.mark.parametrize("switch", [["--detach"], ["--create", "side"], ["main"]])
def test_work_on_another_head_goes_to_the_tasks_branch_and_moves_no_other(shop, switch):
    shop.git("switch", "--create", "mine")
    worktree, main = enter(shop), shop.tip("main")
    shop.git("switch", *switch, cwd=worktree.folder)
    shop.write({"a": "a"}, worktree.folder)

    assert changed(shop, reporting.of_worktree(worktree, TASK)) == ["a"]
    assert (shop.tip("main"), shop.tip("side") or main) == (main, main)


def test_a_head_that_lacks_the_tasks_commits_is_refused(shop):
    worktree = enter(shop)
    shop.commit({"a": "a"}, worktree.folder)
    tip = shop.tip(BRANCH)
    shop.git("switch", "--detach", "main", cwd=worktree.folder)

    with pytest.raises(GitError, match=f"git switch {BRANCH}"):
        reporting.of_worktree(worktree, TASK)
    assert shop.tip(BRANCH) == tip


@pytest.mark.parametrize("added", [False, True])
def test_a_merge_is_concluded_only_once_its_markers_are_gone(shop, added):
    worktree = enter(shop)
    shop.commit({"shop.txt": "mine\n"}, worktree.folder)
    shop.commit({"shop.txt": "theirs\n", "other.txt": "theirs\n"})
    shop.git("merge", "main", cwd=worktree.folder, check=False)
    if added:
        shop.git("add", "--all", cwd=worktree.folder)

    with pytest.raises(GitError, match=r"conflict markers in shop\.txt"):
        reporting.of_worktree(enter(shop), TASK)
    shop.write({"shop.txt": "both\n"}, worktree.folder)
    change = reporting.of_worktree(worktree, TASK)
    assert (change.fields["base_commit"], changed(shop, change)) == (shop.tip("main"), ["shop.txt"])


def test_settings_that_git_does_not_have_are_copied_and_never_committed(shop):
    shop.write({"web/.gemini/settings.json": "{}", ".claude/settings.local.json": "{}", ".mcp.json": "{}"})
    worktree = enter(shop, "web")
    assert (worktree.folder / "web/.gemini/settings.json").read_text() == "{}"
    assert program_settings.is_a_copy(worktree, ".claude/settings.local.json")
    assert reporting.of_worktree(worktree, TASK).diff == b""

    (shop.root / ".claude/settings.local.json").unlink()
    worktree = enter(shop, "web")
    assert not (worktree.folder / ".claude/settings.local.json").exists()
    removing.remove(worktree, landed=False)
    assert not worktree.folder.exists()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("git config status.showUntrackedFiles no; echo a > new.txt", "uncommitted"),
        ("git update-index --assume-unchanged shop.txt; echo a > shop.txt", "uncommitted"),
        ("echo a > results.log", r"ignored files .* results\.log"),
        ("echo more >> setup.log", r"ignored files .* setup\.log"),
        ("git switch --detach; git commit --allow-empty -m A", "commits that are not on"),
        ("git clone . inner; git add inner; git commit -m A", "repositories of its own"),
        ("git worktree lock .", "locked"),
        ("mkdir __pycache__; echo a > __pycache__/a.log; git commit --allow-empty -m A", None),
    ],
)
def test_a_worktree_is_removed_only_if_nothing_is_lost(shop, script, cause):
    worktree = enter(shop)
    worktree.setup_began = worktree.now()
    shop.write({"setup.log": "installed\n"}, worktree.folder)
    worktree.setup_ended = worktree.now()
    subprocess.run(["sh", "-ec", script], cwd=worktree.folder, check=True, capture_output=True)
    tip = shop.tip(BRANCH)

    if cause:
        with pytest.raises(GitError, match=cause):
            removing.remove(worktree, landed=True)
    else:
        removing.remove(worktree, landed=True)
    assert (worktree.folder.exists(), shop.tip(BRANCH)) == (bool(cause), tip)


def test_a_branch_goes_with_its_worktree_once_all_of_it_has_landed(shop):
    worktree = enter(shop)
    shop.commit({"a": "a"}, worktree.folder)
    shop.git("merge", BRANCH)

    removing.remove(worktree, landed=True)
    assert (shop.tip(BRANCH), shop.git("worktree", "list").count("\n")) == ("", 0)


@pytest.mark.parametrize("start", [["main"], ["--detach"], ["--create", "feature"]])
def test_a_users_hook_that_refuses_leaves_the_checkout_as_it_was(shop, start):
    shop.git("switch", *start)
    refuse_commits(shop)
    own = shop.leave_own_work()

    with pytest.raises(GitError, match="Not today"):
        reporting.of_checkout(Repository.find(shop.root), TASK, None)
    assert (shop.state(), shop.tip(BRANCH)) == (own, "")


@pytest.mark.parametrize("base", ["--all", "main~0", "../x", "", "main"])
def test_a_base_that_gives_no_change_is_refused(shop, base):
    with pytest.raises(GitError, match=r"There is no branch|no change against main"):
        reporting.of_checkout(Repository.find(shop.root), TASK, base)


def killed_at(step, work):
    """Whether `work` was cut off: a child does it, and gets `kill -9` after its nth git command or written record."""
    if not (child := os.fork()):
        steps = count(1)

        def deadly(call):
            def counted(*arguments, **options):
                result = call(*arguments, **options)
                if next(steps) == step:
                    os.kill(os.getpid(), signal.SIGKILL)
                return result

            return counted

        try:
            subprocess.run, worktrees.Worktree.save = deadly(subprocess.run), deadly(worktrees.Worktree.save)
            shutil.rmtree = deadly(shutil.rmtree)
            work()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_step_loses_nothing(shop):
    shop.git("switch", "--create", "mine")
    own = shop.leave_own_work()
    for step in count(1):
        task = TASK | {"id": step}
        cut = [killed_at(step, lambda: enter(shop, **task))]  # noqa: B023
        worktree = enter(shop, **task)
        shop.commit({"committed": "a"}, worktree.folder)
        shop.write({"uncommitted": "b"}, worktree.folder)
        cut += [killed_at(step, lambda: reporting.of_worktree(worktree, task))]  # noqa: B023
        change = reporting.of_worktree(enter(shop, **task), task)
        cut += [killed_at(step, lambda: removing.remove(worktree, landed=False))]  # noqa: B023
        for left in worktrees.every(worktree.repository):
            removing.remove(left, landed=False)

        assert changed(shop, change) == ["committed", "uncommitted"]
        assert shop.tip(f"portal/{step}-fix-login") == change.fields["commit"]
        assert (worktree.folder.exists(), shop.git("worktree", "list").count("\n"), shop.state()) == (False, 0, own)
        if not any(cut):
            break
    assert step > 10


def test_a_checkout_that_git_itself_left_half_made_is_made_again(shop):
    shop.commit({".gitattributes": "shop.txt filter=deadly\n"})
    (script := shop.root.with_name("deadly.py")).write_text(KILLS_ITS_GITS)
    shop.git("config", "filter.deadly.smudge", f"exec {sys.executable} {script}")
    with pytest.raises(GitError):
        enter(shop)
    shop.git("config", "--remove-section", "filter.deadly")

    worktree = enter(shop)
    assert (worktree.folder / "shop.txt").read_text() == "one\n"
    assert reporting.of_worktree(worktree, TASK).diff == b""
