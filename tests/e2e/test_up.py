"""`portal up` as a person starts and stops it."""

import os
import re
import signal
import socket
import stat
import subprocess
import sys
from datetime import UTC, datetime

import httpx
import psutil
import pytest

from devtools.servers.portal import eventually
from portal import __version__
from tests.e2e.conftest import freeze
from tests.e2e.migrated import with_tables

pytestmark = pytest.mark.sqlite


def children(portal):
    """The running children by name: web, worker and beat."""
    found = {}
    for child in psutil.Process(portal.process.pid).children():
        try:
            arguments = child.cmdline()
            found[arguments[arguments.index("portal.runtime.processes") + 1]] = child
        except (psutil.NoSuchProcess, ValueError):
            continue
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def seen_since(portal, process, moment):
    last_seen = portal.health()[process]["last_seen"]
    return last_seen and datetime.fromisoformat(last_seen) > moment


def error_line(finished):
    assert finished.returncode == 1
    [line] = (finished.stdout + finished.stderr).splitlines()
    return line


def signs_in(portal, password):
    with httpx.Client(base_url=portal.url, timeout=60, trust_env=False) as visitor:
        visitor.get("/admin/login/")
        form = {"username": "admin", "password": password, "csrfmiddlewaretoken": visitor.cookies["csrftoken"]}
        return visitor.post("/admin/login/", data=form).status_code == 302


def test_the_first_start_shows_a_working_password_once_and_ctrl_c_stops_everything(new_portal):
    portal = new_portal(start=False, PORTAL_ADMIN_PASSWORD="").start()
    [password] = re.findall(r"Password: (\S+)", portal.output)
    assert "manage changepassword admin" in portal.output
    assert f"{portal.url}/admin/" in portal.output
    assert signs_in(portal, password)
    assert stat.S_IMODE(portal.home.stat().st_mode) == 0o700
    eventually(lambda: portal.health()["status"] == "ok")
    running = children(portal)
    assert set(running) == {"web", "worker", "beat"}

    assert portal.stop() == 0
    assert all(map(is_gone, running.values()))
    assert portal.output.endswith("Ctrl-C stops it.\n")

    portal.start()
    assert "Password" not in portal.output
    assert signs_in(portal, password)


def test_a_chosen_password_is_used_and_not_printed(portal):
    assert signs_in(portal, portal.password)
    assert portal.password not in portal.output


def test_dead_children_are_started_again_and_sigterm_stops_even_one_that_hangs(new_portal):
    portal = new_portal()
    for child in children(portal).values():
        child.kill()
    killed_at = datetime.now(UTC)
    eventually(lambda: portal.output.count("Starting it again") == 3)

    eventually(lambda: seen_since(portal, "worker", killed_at) and seen_since(portal, "beat", killed_at))

    running = children(portal)
    running["worker"].suspend()
    portal.process.terminate()
    assert portal.process.wait(60) == 0
    assert all(map(is_gone, running.values()))


def test_no_child_outlives_a_killed_portal_and_it_starts_again_at_once(new_portal):
    portal = new_portal()
    orphans = children(portal).values()
    assert len(orphans) == 3

    os.kill(portal.process.pid, signal.SIGKILL)
    portal.process.wait()
    portal.start()

    eventually(lambda: all(map(is_gone, orphans)))
    assert signs_in(portal, portal.password)


@pytest.mark.parametrize(("stopped", "other"), [("beat", "worker"), ("worker", "beat")])
def test_health_tells_which_process_has_stopped(portal, stopped, other):
    eventually(lambda: portal.health()["status"] == "ok")
    process = children(portal)[stopped]

    def is_reported():
        health = portal.health()
        return not health[stopped]["running"] and health[other]["running"] and health["status"] == "degraded"

    freeze(portal, process)
    try:
        eventually(is_reported)
    finally:
        process.resume()
    eventually(lambda: portal.health()["status"] == "ok")


def test_a_second_portal_on_the_same_data_is_refused(portal):
    assert f"already running on {portal.home}" in error_line(portal.run("up", "--port", "0"))


def test_a_busy_port_is_refused(new_portal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = error_line(new_portal(start=False).run("up", "--port", str(port)))
    assert f"port {port}: address already in use" in line


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORTAL_SWEEP_SECONDS", "soon"),
        ("PORTAL_SWEEP_SECONDS", "0"),
        ("PORTAL_RATE_LIMIT", "lots"),
        ("PORTAL_PUBLIC_URL", "portal.example.com"),
        ("PORTAL_PUBLIC_URL", "https://example.com/portal"),
        ("PORTAL_BROKER_URL", "localhost"),
        ("PORTAL_BROKER_URL", "pigeon://localhost"),
        ("PORTAL_SETTINGS_MODULE", "no_such_settings"),
        ("PORTAL_HOME", __file__),
    ],
)
def test_a_bad_setting_is_named_in_one_line(new_portal, name, value):
    assert name in error_line(new_portal(start=False).run("up", "--port", "0", **{name: value}))


@pytest.mark.parametrize(
    ("host", "public_url", "links_to", "a_strange_name_gets"),
    [
        ("::1", "", "http://[::1]:{port}", 400),
        ("0.0.0.0", "", "http://{machine}:{port}", 200),
        ("0.0.0.0", "http://portal.example.com", "http://portal.example.com", 400),
    ],
)
def test_links_and_allowed_hosts_follow_the_address(new_portal, host, public_url, links_to, a_strange_name_gets):
    loopback, family = ("::1", socket.AF_INET6) if host == "::1" else ("127.0.0.1", socket.AF_INET)
    portal = with_tables(new_portal(start=False, PORTAL_PUBLIC_URL=public_url))
    try:
        with socket.create_server((loopback, 0), family=family) as probe:
            portal.port = probe.getsockname()[1]
    except OSError:
        pytest.skip(f"This machine has no {loopback}.")

    portal.launch("--host", host)

    eventually(lambda: "Ctrl-C stops it" in portal.output or portal.process.poll() is not None)
    link = links_to.format(port=portal.port, machine=socket.gethostname().lower())
    assert f"sign in at {link}/admin/" in portal.output
    login = httpx.URL(scheme="http", host=loopback, port=portal.port, path="/admin/login/")
    for name, status in [(link.removeprefix("http://"), 200), ("another.example", a_strange_name_gets)]:
        assert httpx.get(login, headers={"Host": name}, timeout=60, trust_env=False).status_code == status


def test_manage_says_what_to_do_before_the_first_start(new_portal):
    assert " up` first" in error_line(new_portal(start=False).run("manage", "person_token", "admin"))


def test_manage_passes_help_on_to_django(portal):
    assert "person_token" in portal.manage("--help")
    assert "--fake-initial" in portal.manage("migrate", "--help")


def test_the_command_knows_its_version_and_lists_its_commands_without_django(portal):
    assert __version__ in portal.run("--version").stdout
    shown = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "portal", "--help"], cwd=portal.cwd, capture_output=True, text=True
    )
    assert "Run the portal" in shown.stdout
    assert "click" in shown.stderr
    assert not re.search(r"\b(django|celery)\b", shown.stderr)
