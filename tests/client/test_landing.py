"""Merging a reviewed commit and moving the base, on real repositories."""

import hashlib
import os
import shutil
from dataclasses import replace

import pytest

from portal.client.git.advancing import Advance, InTheWay
from portal.client.git.changes import diff_of
from portal.client.git.landing import Landing, NotLanded, Reviewed
from portal.client.git.repository import Repository

pytestmark = pytest.mark.sqlite

CHANGE = {"shop.txt": "two\n", "new/-né w.txt": "new\n", "shop.env": "theirs\n"}


def reviewed(checkout, files=CHANGE, since=None):
    repository = Repository.find(checkout.root)
    since, commit = since or checkout.tip(), checkout.commit_on("work", files)
    digest = hashlib.sha256(diff_of(repository, since, commit)).hexdigest()
    return Landing(repository, "main", Reviewed(base="main", base_commit=since, commit=commit, diff_sha256=digest))


def merged(landing):
    landing.verify()
    tip = landing.tip()
    commit = landing.merge(tip, "Land #1: --title")
    landing.clear()
    return Advance(landing.repository, "main", tip, commit)


def refusal(landing):
    with pytest.raises(NotLanded) as caught:
        merged(landing)
    return caught.value.outcome


@pytest.mark.parametrize("base_is", ["here", "in another worktree", "nowhere"])
def test_the_reviewed_commit_lands_and_the_users_work_stays(checkout, tmp_path, base_is):
    landing = reviewed(checkout)
    checkout.commit_on("work", {"afterwards.txt": "unreviewed\n"})
    checkout.commit({"list.txt": "longer\n"})
    checkout.git("config", "branch.main.mergeOptions", "--squash --autostash --no-ff")
    checkout.git("config", "commit.gpgSign", "true")
    checkout.git("config", "merge.ff", "only")
    place = {"here": checkout.root, "in another worktree": tmp_path / "other"}.get(base_is)
    if base_is != "here":
        checkout.git("switch", "--create", "mine")
    if base_is == "in another worktree":
        checkout.git("worktree", "add", place, "main")
    before, worktrees = checkout.leave_own_work(), checkout.git("worktree", "list").count("\n")
    os.utime(checkout.root / "shop.txt", (1, 1))
    advance = merged(landing)

    assert advance.make()

    assert (
        checkout.git("log", "-1", "--format=%P %s", "main") == f"{advance.old} {landing.change.commit} Land #1: --title"
    )
    assert "afterwards" not in checkout.git("ls-tree", "main")
    assert (checkout.own_work(), checkout.git("worktree", "list").count("\n")) == (before, worktrees)
    if place:
        assert {name: (place / name).read_text() for name in CHANGE} == CHANGE
    checkout.git("commit", "--no-gpg-sign", "--allow-empty", "--message", "Later", cwd=place)
    assert landing.landed_in(checkout.tip()) == advance.new


def test_a_change_that_is_not_what_was_shown_is_refused(checkout):
    first = checkout.tip()
    hidden = checkout.commit_on("work", {"hidden.txt": "unreviewed\n"})
    landing = reviewed(checkout, since=hidden)

    def claiming(**fields):
        return replace(landing, change=replace(landing.change, **fields))

    assert refusal(landing) == "mismatch"
    for since in (first, "--all", ""):
        assert refusal(claiming(base_commit=since)) == "mismatch"
    assert [refusal(claiming(base="work")), refusal(claiming(commit="a" * 40))] == ["waiting", "waiting"]


def test_a_diff_from_an_older_commit_cannot_hide_that_the_bases_work_is_undone(checkout):
    first = checkout.tip()
    checkout.commit({"list.txt": "longer\n"})

    assert refusal(reviewed(checkout, {"list.txt": "list\n", "shop.txt": "two\n"}, since=first)) == "mismatch"


def test_a_conflict_names_its_files(checkout):
    landing = reviewed(checkout)
    checkout.commit({"shop.txt": "three\n"})

    with pytest.raises(NotLanded, match=r"CONFLICT.*shop\.txt") as caught:
        merged(landing)

    assert caught.value.outcome == "conflict"


@pytest.mark.parametrize(
    ("name", "how"),
    [
        *(("shop.txt", how) for how in ("edited", "staged", "deleted", "hidden from git")),
        *((name, "edited") for name in ("new/-né w.txt", "new", "shop.env", "shop.env/inner.env")),
    ],
)
def test_the_users_own_work_in_the_way_is_named_and_kept(checkout, name, how):
    advance = merged(reviewed(checkout))
    checkout.git("config", "merge.autoStash", "true")
    checkout.write({name: "mine\n"})
    if how == "staged":
        checkout.git("add", name)
    elif how == "deleted":
        (checkout.root / name).unlink()
    elif how == "hidden from git":
        checkout.git("update-index", "--assume-unchanged", name)
    before = checkout.own_work()

    with pytest.raises(InTheWay, match=name):
        advance.make()

    assert (checkout.tip(), checkout.own_work()) == (advance.old, before)
    assert how == "deleted" or (checkout.root / name).read_text() == "mine\n"


def test_a_file_may_become_a_folder_and_a_folder_a_file(checkout):
    checkout.commit({"old/file.txt": "old\n"})
    change = {"list.txt": None, "list.txt/a": "a\n", "old/file.txt": None, "old": "file\n"}
    checkout.git("switch", "--create", "work")
    checkout.git("rm", "list.txt", "old/file.txt")
    checkout.commit({name: text for name, text in change.items() if text})
    checkout.git("switch", "main")

    assert merged(reviewed(checkout)).make()

    assert ((checkout.root / "old").read_text(), checkout.git("status", "--porcelain")) == ("file\n", "")


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_the_users_unfinished_operation_is_waited_for(checkout, operation):
    checkout.commit_on("mine", {"list.txt": "mine\n"})
    checkout.commit({"list.txt": "main\n"})
    advance = merged(reviewed(checkout))
    checkout.git(operation, "mine", check=False)

    with pytest.raises(InTheWay, match=f"A {operation} .*in progress"):
        advance.make()

    checkout.git(operation, "--abort")
    assert (checkout.tip(), advance.make(), checkout.tip()) == (advance.old, True, advance.new)


@pytest.mark.parametrize(
    ("starts_on", "meanwhile"),
    [
        ("main", "commit --allow-empty -m Mine"),
        ("main", "reset --hard HEAD~"),
        ("main", "switch mine"),
        ("mine", "switch main"),
        ("mine", "branch --force main main~"),
    ],
)
def test_what_the_user_does_at_the_last_moment_stands(checkout, tmp_path, monkeypatch, starts_on, meanwhile):
    checkout.commit({"list.txt": "longer\n"})
    advance = merged(reviewed(checkout))
    checkout.git("branch", "mine")
    checkout.git("switch", starts_on)
    real, wrapper = shutil.which("git"), tmp_path / "bin" / "git"
    wrapper.parent.mkdir()
    user = f"{real} -c user.name=User -c user.email=user@example.com {meanwhile}"
    wrapper.write_text(f'#!/bin/sh\ncase "$*" in *--ff-only*|*update-ref*) {user};; esac\nexec {real} "$@"\n')
    wrapper.chmod(0o700)
    monkeypatch.setenv("PATH", str(wrapper.parent), prepend=os.pathsep)

    assert not advance.make()

    assert (checkout.git("branch", "--contains", advance.new), checkout.git("status", "--porcelain")) == ("", "")
