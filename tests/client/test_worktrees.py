"""Making, reporting and removing a task's worktree, on real repositories."""

import os
import shutil
import signal
import subprocess
import sys
import tracemalloc
from itertools import count
from pathlib import Path

import pytest

from portal import limits
from portal.client.git import program_settings, removing, reporting, worktrees
from portal.client.git.repository import GitError, Repository
from portal.client.runner.git_options import GitOptions
from portal.client.runner.workplace import ready

pytestmark = [pytest.mark.slow, pytest.mark.sqlite]

TASK = {"id": 7, "ref": "#7", "title": "Fix login", "attempt": 1, "created_at": "2026-01-02T03:04:05.678Z"}
BRANCH = "portal/7-fix-login"
COMMITS = "git add --all; git commit --allow-empty -m A"
KILLS_ITS_GITS = """import psutil
for git in reversed(psutil.Process().parents()[:2]):
    assert git.name() == "git"
    git.kill()
"""


def enter(checkout, subfolder="", **fields):
    options = GitOptions(
        repository=Repository.find(checkout.root), base="main", subfolder=Path(subfolder), check_seconds=1
    )
    return ready(options, TASK | fields, "shop/writer")


def changed(checkout, change):
    return checkout.git("diff", "--name-only", change.fields["base_commit"], change.fields["commit"]).split()


def refuse_commits(checkout):
    checkout.write({".git/hooks/pre-commit": "#!/bin/sh\necho Not today; exit 1\n"})
    (checkout.root / ".git/hooks/pre-commit").chmod(0o755)


def test_any_title_gives_a_branch_and_stays_text(checkout):
    titles = {
        "--force; $(touch x) `y`": "force-touch-x-y",
        "../../a.lock @{1} ~^:?*[\\": "a-lock-1",
        "Исправить вход 登录": "исправить-вход-登录",
        "🙂 …": "task",
        "𠀀" * 200: "𠀀" * 40,
    }
    for number, (title, words) in enumerate(titles.items()):
        worktree = enter(checkout, id=number, title=title)
        checkout.write({"a": "a"}, worktree.folder)
        assert reporting.of_worktree(worktree, TASK | {"title": title}).fields["branch"] == f"portal/{number}-{words}"
        assert checkout.git("log", "-1", "--format=%s", worktree.branch) == title


def test_the_same_number_from_another_portal_and_a_branch_of_the_users_are_kept_apart(checkout):
    checkout.git("branch", BRANCH)
    first, other = enter(checkout), enter(checkout, created_at="2026-05-05T00:00:00Z")

    assert (first.branch, other.branch) == (f"{BRANCH}-2", f"{BRANCH}-3")
    assert enter(checkout, title="New", created_at="2026-01-02T06:04:05.678+03:00").folder == first.folder


def test_a_worktree_follows_the_base_until_it_has_work_and_is_made_again_from_its_branch(checkout):
    folder = enter(checkout).folder
    checkout.commit({"step.txt": "landed\n"})
    assert (enter(checkout).folder / "step.txt").exists()

    checkout.commit({"mine.txt": "mine\n"}, folder)
    checkout.commit({"later.txt": "later\n"})
    shutil.rmtree(folder)
    assert {path.name for path in enter(checkout).folder.glob("*.txt")} == {
        "shop.txt",
        "list.txt",
        "notes.txt",
        "step.txt",
        "mine.txt",
    }


def test_odd_paths_a_binary_file_and_a_rename_are_reported_whatever_the_settings(checkout):
    worktree = enter(checkout)
    names = ["with space.txt", "файл 文件.txt", "-rf", "--help", "..a", ":(glob)*", "line\nbreak", os.fsdecode(b"\xff")]
    checkout.write(dict.fromkeys(names, "text\n") | {"a.png": b"\0\1", ".gitattributes": "* -diff\n"}, worktree.folder)
    (worktree.folder / "shop.txt").rename(worktree.folder / "store.txt")
    for setting in ("diff.noprefix=true", "diff.renames=false", "color.ui=always", "diff.external=false"):
        checkout.git("config", *setting.split("="))

    change = reporting.of_worktree(worktree, TASK)

    assert [change.fields[name] for name in ("files", "insertions", "deletions")] == [11, 9, 0]
    assert change.diff.count(b"\n+text\n") == len(names)
    for part in ("rename from shop.txt\nrename to store.txt", "Binary files /dev/null and b/a.png", "+++ b/файл 文件"):
        assert part.encode() in change.diff


def test_a_diff_past_the_limit_is_refused_and_the_work_is_kept(checkout, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    worktree = enter(checkout)
    checkout.write({"big.txt": ("line" * 250 + "\n") * 5000}, worktree.folder)

    tracemalloc.start()
    try:
        with pytest.raises(GitError, match="may have 1,000"):
            reporting.of_worktree(worktree, TASK)
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()
    assert checkout.git("ls-tree", "--name-only", BRANCH, "big.txt") == "big.txt"


def test_work_is_committed_with_no_identity_a_refusing_hook_a_missing_key_and_stale_locks(checkout, monkeypatch):
    worktree = enter(checkout)
    refuse_commits(checkout)
    checkout.git("config", "user.useConfigOnly", "true")
    checkout.git("config", "commit.gpgSign", "true")
    checkout.write(
        {f".git/refs/heads/{BRANCH}.lock": "", worktree.git_dir / "index.lock": "", worktree.folder / "a": "a"}
    )
    own = checkout.leave_own_work()
    with monkeypatch.context() as inside_a_hook:
        inside_a_hook.setenv("GIT_DIR", str(checkout.root / ".git"))
        change = reporting.of_worktree(worktree, TASK)

    assert (changed(checkout, change), checkout.own_work()) == (["a"], own)


def test_the_lock_of_a_git_that_still_runs_is_left(checkout, monkeypatch):
    monkeypatch.setattr("portal.client.git.committing._LOCK_PATIENCE_SECONDS", 0)
    worktree = enter(checkout)
    (lock := worktree.git_dir / "index.lock").touch()
    with subprocess.Popen(["git", "cat-file", "--batch"], cwd=worktree.folder, stdin=subprocess.PIPE):
        with pytest.raises(GitError, match="Another git is at work"):
            reporting.of_worktree(worktree, TASK)
        assert lock.exists()


@pytest.mark.parametrize("switch", [["--detach"], ["--create", "side"], ["main"]])
def test_work_on_another_head_goes_to_the_tasks_branch_and_moves_no_other(checkout, switch):
    checkout.git("switch", "--create", "mine")
    worktree, main = enter(checkout), checkout.tip("main")
    checkout.git("switch", *switch, cwd=worktree.folder)
    checkout.write({"a": "a"}, worktree.folder)

    assert changed(checkout, reporting.of_worktree(worktree, TASK)) == ["a"]
    assert (checkout.tip("main"), checkout.tip("side") or main) == (main, main)


def test_a_head_that_lacks_the_tasks_commits_is_refused(checkout):
    worktree = enter(checkout)
    checkout.commit({"a": "a"}, worktree.folder)
    tip = checkout.tip(BRANCH)
    checkout.git("switch", "--detach", "main", cwd=worktree.folder)

    with pytest.raises(GitError, match=f"git switch {BRANCH}"):
        reporting.of_worktree(worktree, TASK)
    assert checkout.tip(BRANCH) == tip


@pytest.mark.parametrize("added", [False, True])
def test_a_merge_is_concluded_only_once_its_markers_are_gone(checkout, added):
    worktree = enter(checkout)
    checkout.commit({"shop.txt": "mine\n"}, worktree.folder)
    checkout.commit({"shop.txt": "theirs\n", "other.txt": "theirs\n"})
    checkout.git("merge", "main", cwd=worktree.folder, check=False)
    if added:
        checkout.git("add", "--all", cwd=worktree.folder)

    with pytest.raises(GitError, match=r"conflict markers in shop\.txt"):
        reporting.of_worktree(enter(checkout), TASK)
    checkout.write({"shop.txt": "both\n"}, worktree.folder)
    change = reporting.of_worktree(worktree, TASK)
    assert (change.fields["base_commit"], changed(checkout, change)) == (checkout.tip("main"), ["shop.txt"])


def test_settings_that_git_does_not_have_are_copied_and_never_committed(checkout):
    checkout.write({"web/.gemini/settings.json": "{}", ".claude/settings.local.json": "{}", ".mcp.json": "{}"})
    worktree = enter(checkout, "web")
    assert (worktree.folder / "web/.gemini/settings.json").read_text() == "{}"
    assert program_settings.is_a_copy(worktree, ".claude/settings.local.json")
    assert reporting.of_worktree(worktree, TASK).diff == b""

    (checkout.root / ".claude/settings.local.json").unlink()
    worktree = enter(checkout, "web")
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
        (
            "mkdir -p a.log/b; touch a.log/CACHEDIR.TAG a.log/b/c; chmod a-w a.log/b; git commit --allow-empty -m A",
            None,
        ),
        (
            "mkdir -p node_modules/a v; touch node_modules/a/b.log v/pyvenv.cfg v/c.log; ln -s .. d.log; " + COMMITS,
            None,
        ),
        ("echo mine >> vendor.log/shop.txt", r"ignored files .* vendor\.log"),
        ("mkdir __pycache__; echo a > __pycache__/a.log; git commit --allow-empty -m A", None),
    ],
)
def test_a_worktree_is_removed_only_if_nothing_is_lost(checkout, script, cause):
    worktree = enter(checkout)
    worktree.setup_began = worktree.now()
    checkout.write({"setup.log": "installed\n"}, worktree.folder)
    checkout.git("clone", "--no-hardlinks", ".", worktree.folder / "vendor.log")
    worktree.setup_ended = worktree.now()
    script = f"git config user.name Agent; git config user.email agent@example.com; {script}"
    subprocess.run(["sh", "-ec", script], cwd=worktree.folder, check=True, capture_output=True)
    tip = checkout.tip(BRANCH)

    if cause:
        with pytest.raises(GitError, match=cause):
            removing.remove(worktree, landed=True)
    else:
        removing.remove(worktree, landed=True)
    assert (worktree.folder.exists(), checkout.tip(BRANCH)) == (bool(cause), tip)


def test_a_branch_goes_with_its_worktree_once_all_of_it_has_landed(checkout):
    worktree = enter(checkout)
    checkout.commit({"a": "a"}, worktree.folder)
    checkout.git("merge", BRANCH)

    removing.remove(worktree, landed=True)
    assert (checkout.tip(BRANCH), checkout.git("worktree", "list").count("\n")) == ("", 0)


@pytest.mark.parametrize("start", [["main"], ["--detach"], ["--create", "feature"]])
def test_a_users_hook_that_refuses_leaves_the_checkout_as_it_was(checkout, start):
    checkout.git("switch", *start)
    refuse_commits(checkout)
    own = checkout.leave_own_work()

    with pytest.raises(GitError, match="Not today"):
        reporting.of_checkout(Repository.find(checkout.root), TASK, None)
    assert (checkout.own_work(), checkout.tip(BRANCH)) == (own, "")


@pytest.mark.parametrize("base", ["--all", "main~0", "../x", "", "main"])
def test_a_base_that_gives_no_change_is_refused(checkout, base):
    with pytest.raises(GitError, match=r"There is no branch|no change against main"):
        reporting.of_checkout(Repository.find(checkout.root), TASK, base)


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


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_step_loses_nothing(checkout):
    checkout.git("switch", "--create", "mine")
    own = checkout.leave_own_work()
    for step in count(1):
        task = TASK | {"id": step}
        cut = [killed_at(step, lambda: enter(checkout, **task))]  # noqa: B023
        worktree = enter(checkout, **task)
        checkout.commit({"committed": "a"}, worktree.folder)
        checkout.write({"uncommitted": "b"}, worktree.folder)
        cut += [killed_at(step, lambda: reporting.of_worktree(worktree, task))]  # noqa: B023
        change = reporting.of_worktree(enter(checkout, **task), task)
        cut += [killed_at(step, lambda: removing.remove(worktree, landed=False))]  # noqa: B023
        for left in worktrees.every(worktree.repository):
            removing.remove(left, landed=False)

        assert changed(checkout, change) == ["committed", "uncommitted"]
        assert checkout.tip(f"portal/{step}-fix-login") == change.fields["commit"]
        assert (worktree.folder.exists(), checkout.git("worktree", "list").count("\n"), checkout.own_work()) == (
            False,
            0,
            own,
        )
        if not any(cut):
            break
    assert step > 10


def test_a_checkout_that_git_itself_left_half_made_is_made_again(checkout):
    checkout.commit({".gitattributes": "shop.txt filter=deadly\n"})
    (script := checkout.root.with_name("deadly.py")).write_text(KILLS_ITS_GITS)
    checkout.git("config", "filter.deadly.smudge", f"exec {sys.executable} {script}")
    with pytest.raises(GitError):
        enter(checkout)
    checkout.git("config", "--remove-section", "filter.deadly")

    worktree = enter(checkout)
    assert (worktree.folder / "shop.txt").read_text() == "one\n"
    assert reporting.of_worktree(worktree, TASK).diff == b""
