import json
import subprocess
from pathlib import Path

import pytest

from portal.client import identity, profiles, sessions
from portal.client.errors import Refused
from portal.client.profiles import Profile

pytestmark = pytest.mark.sqlite

URL = "http://portal.test"
WRITER, TESTER = Profile(URL, "portal_role_w", "shop/writer"), Profile(URL, "portal_role_t", "shop/tester")
BOSS = Profile(URL, "portal_role_b", "work/boss")


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    marks = ("CLAUDECODE", "CODEX_THREAD_ID", "CURSOR_AGENT", "GEMINI_CLI")
    for name in ("PORTAL_URL", "PORTAL_TOKEN", "PORTAL_PROFILE", "PORTAL_ROLE", *marks):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (deep := tmp_path / "work/shop/src/deep").mkdir(parents=True)
    monkeypatch.chdir(deep)
    return (tmp_path / "work/shop").resolve()


def save(folder, text):
    (file := profiles.file_for(folder)).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def connect(folder, profile, client="codex", *, default=True):
    save(folder, profiles.read(folder).adding(client, profile, default=default).as_text())
    (page := folder / ".agents/skills/portal/SKILL.md").parent.mkdir(parents=True, exist_ok=True)
    page.write_text("Take your mail with `claim_letters`.")


def worktree(main, path):
    for command in (["init"], ["commit", "--allow-empty", "-m", "First"], ["worktree", "add", "--detach", path]):
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.test", *command]
        subprocess.run(git, cwd=main, check=True, capture_output=True)
    return (main / path).resolve()


def test_a_profile_serves_its_folder_and_those_below_but_no_other(shop, tmp_path):
    connect(shop, WRITER)

    assert identity.find() == WRITER
    with pytest.raises(Refused, match="portal connect"):
        identity.find(folder=tmp_path)


def test_a_profile_that_the_first_release_saved_still_serves(shop):
    save(shop, json.dumps({"folder": str(shop), "profiles": {"codex": {"url": URL, "token": WRITER.token}}}))

    assert identity.find() == identity.find(name="codex") == WRITER


def test_the_environment_comes_before_the_profile(shop, monkeypatch):
    connect(shop, WRITER)
    monkeypatch.setenv("PORTAL_TOKEN", f"{TESTER.token}\r\n")

    assert identity.find() == identity.find(name="codex") == TESTER


def test_a_saved_token_is_never_sent_to_another_portal(shop, monkeypatch):
    connect(shop, WRITER)
    monkeypatch.setenv("PORTAL_URL", "http://other.test")

    for role in ("", "writer"):
        monkeypatch.setenv("PORTAL_ROLE", role)
        with pytest.raises(Refused, match=r"no token for http://other\.test"):
            identity.find()


def test_with_two_clients_in_one_folder_nobody_is_guessed(shop, monkeypatch):
    connect(shop, WRITER, "codex")
    connect(shop, TESTER, "gemini")

    with pytest.raises(Refused, match="PORTAL_PROFILE: codex, gemini"):
        identity.find()
    monkeypatch.setenv("PORTAL_PROFILE", "gemini")
    assert (identity.find(), identity.find(name="codex")) == (TESTER, WRITER)


def test_a_connected_agent_started_from_a_persons_shell_stays_itself(shop, monkeypatch):
    connect(shop, WRITER)
    monkeypatch.setenv("PORTAL_TOKEN", "portal_person_p")

    assert identity.find(name="codex") == WRITER


@pytest.mark.parametrize("written", ["tester", "shop/tester", " Shop/TESTER\r\n"])
def test_a_role_beside_the_default_is_chosen_by_name(shop, monkeypatch, written):
    connect(shop, WRITER)
    connect(shop, TESTER, default=False)

    assert identity.find() == identity.find(name="codex") == WRITER
    monkeypatch.setenv("PORTAL_ROLE", written)
    assert identity.find() == identity.find(name="codex") == TESTER


def test_a_client_added_beside_is_its_own_role_and_so_is_its_shell(shop, monkeypatch):
    connect(shop, WRITER, "codex")
    connect(shop, TESTER, "gemini", default=False)

    assert (identity.find(), identity.find(name="gemini")) == (WRITER, TESTER)
    monkeypatch.setenv("GEMINI_CLI", "1")
    assert identity.find() == TESTER


def test_a_wrong_or_doubtful_role_is_refused_with_the_choices(shop, monkeypatch):
    connect(shop, WRITER)
    connect(shop, Profile(URL, "portal_role_x", "blog/writer"), default=False)

    for written in ("wirter", "writer"):
        monkeypatch.setenv("PORTAL_ROLE", written)
        with pytest.raises(Refused, match="shop/writer, blog/writer"):
            identity.find(name="codex")


def test_a_running_server_keeps_its_role_and_takes_up_its_new_token(shop):
    connect(shop, WRITER)
    server = identity.Lasting(name="codex", folder=shop)
    server.find()

    connect(shop, TESTER)
    assert (server.find(), identity.find()) == (WRITER, TESTER)
    connect(shop, renewed := Profile(URL, "portal_role_w2", WRITER.address), default=False)
    assert server.find() == renewed
    save(shop, profiles.read(shop).without("codex").adding("codex", TESTER, default=True).as_text())
    with pytest.raises(Refused, match="began as shop/writer"):
        server.find()


def test_a_shell_command_of_a_live_session_keeps_the_sessions_role(shop, monkeypatch):
    connect(shop, WRITER)
    sessions.keep_role("first", profiles.read(shop), WRITER)
    connect(shop, TESTER)

    for session, role in (("first", WRITER), ("later", TESTER)):
        monkeypatch.setenv("CODEX_THREAD_ID", session)
        assert identity.find() == role


@pytest.mark.parametrize("path", ["../fix", ".worktrees/fix", "../../elsewhere/my fix"])
def test_a_worktree_borrows_the_main_checkouts_roles_unless_it_has_its_own(shop, path):
    connect(shop.parent, BOSS)
    fix = worktree(shop, path)
    connect(shop, WRITER)
    (fix / "src").mkdir()

    profile, connected = identity.choose(folder=fix / "src")
    assert (profile, connected.folder, connected.borrowed) == (WRITER, shop, True)
    connect(fix, TESTER)
    profile, connected = identity.choose(folder=fix / "src")
    assert (profile, connected.borrowed) == (TESTER, False)


def test_a_connected_part_of_a_repository_is_found_in_its_worktrees(shop):
    fix = worktree(shop, "../fix")
    connect(shop, WRITER)
    connect(shop / "src", TESTER)
    (fix / "src").mkdir()

    assert (identity.find(folder=fix), identity.find(folder=fix / "src")) == (WRITER, TESTER)


def test_a_folder_cannot_borrow_roles_by_claiming_to_be_a_worktree(shop, tmp_path):
    fix = worktree(shop, "../fix")
    connect(shop, WRITER)
    (stranger := tmp_path / "download").mkdir()
    (stranger / ".git").write_text((fix / ".git").read_text())

    with pytest.raises(Refused, match="git worktree repair"):
        identity.find(folder=stranger)
    connect(stranger.resolve(), TESTER)
    assert identity.find(folder=stranger) == TESTER


def test_a_renamed_folder_never_becomes_its_parents_role(shop):
    connect(shop.parent, BOSS)
    connect(shop, WRITER)
    store = shop.rename(shop.with_name("store"))

    with pytest.raises(Refused, match=f"was connected as {shop}.*Connect an agent"):
        identity.find(folder=store / "src")
    connect(store, WRITER)
    assert identity.find(folder=store / "src") == WRITER


def test_a_folder_renamed_to_anothers_old_path_does_not_take_its_role(shop):
    (blog := shop.with_name("blog")).mkdir()
    connect(shop, WRITER)
    connect(blog, TESTER)
    shop.rename(shop.with_name("old"))
    blog.rename(shop)

    with pytest.raises(Refused, match=f"was connected as {blog}"):
        identity.find(folder=shop)


def test_a_broken_profile_is_named(shop):
    save(shop, '{"profiles": [')

    with pytest.raises(Refused, match=Path(profiles.file_for(shop)).name):
        identity.find()
