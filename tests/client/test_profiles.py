import pytest

from portal.client import profiles
from portal.client.connect.settings_files import write
from portal.client.errors import Refused
from portal.client.profiles import Profile

WRITER, TESTER = Profile("http://portal.test", "portal_role_w"), Profile("http://portal.test", "portal_role_t")


@pytest.fixture
def save(tmp_path, monkeypatch):
    for name in ("PORTAL_URL", "PORTAL_TOKEN", "PORTAL_PROFILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (deep := tmp_path / "shop/src/deep").mkdir(parents=True)
    monkeypatch.chdir(deep)
    folder = (tmp_path / "shop").resolve()
    return lambda **saved: write(profiles.file_for(folder), profiles.as_text(folder, saved), private=True)


def test_a_profile_serves_its_folder_and_those_below_but_no_other(save, tmp_path):
    save(codex=WRITER)

    assert profiles.find() == WRITER
    with pytest.raises(Refused, match="portal connect"):
        profiles.find(folder=tmp_path)


def test_the_environment_comes_before_the_profile(save, monkeypatch):
    save(codex=WRITER)
    monkeypatch.setenv("PORTAL_TOKEN", f"{TESTER.token}\r\n")

    assert profiles.find() == profiles.find(name="codex") == TESTER


def test_a_saved_token_is_never_sent_to_another_portal(save, monkeypatch):
    save(codex=WRITER)
    monkeypatch.setenv("PORTAL_URL", "http://other.test")

    with pytest.raises(Refused, match=r"no token for http://other\.test"):
        profiles.find()


def test_with_two_roles_in_one_folder_nobody_is_guessed(save, monkeypatch):
    save(codex=WRITER, gemini=TESTER)

    with pytest.raises(Refused, match="PORTAL_PROFILE: codex, gemini"):
        profiles.find()
    monkeypatch.setenv("PORTAL_PROFILE", "gemini")
    assert (profiles.find(), profiles.find(name="codex")) == (TESTER, WRITER)


def test_a_connected_agent_started_from_a_persons_shell_stays_itself(save, monkeypatch):
    save(codex=WRITER)
    monkeypatch.setenv("PORTAL_TOKEN", "portal_person_p")

    assert profiles.find(name="codex") == WRITER
