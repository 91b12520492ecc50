"""The shared cast. `owner` answers for the project `shop`, `outsider` for `blog`, and `boss` is a superuser."""

import gc
import re
from contextlib import contextmanager

import pytest
import time_machine
from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone, translation
from hypothesis import HealthCheck, Phase, settings

pytest.register_assert_rewrite("tests.cast")

from tests.cast import Person  # noqa: E402
from tests.receivers import mail_server, receiver, receivers  # noqa: E402, F401

# No shrinking: against a database it takes minutes.
settings.register_profile(
    "seeded",
    phases=[Phase.explicit, Phase.generate],
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--cluster-tasks", type=int, default=90, help="How many tasks the cluster's claimers race for.")


def pytest_itemcollected(item):
    if item.nodeid.startswith("tests/e2e/") and not item.get_closest_marker("quick"):
        item.add_marker("slow")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    other_database = "sqlite" if connection.vendor == "postgresql" else "postgresql"
    left_out = [item for item in items if item.get_closest_marker(other_database)]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
    # Those with real processes first: they are the long ones, and no process should end alone.
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/e2e/", "tests/upgrade/")))


def pytest_collection_finish():
    gc.set_threshold(20_000)
    gc.freeze()  # The collector need not walk the loaded code again on every full pass.


@pytest.fixture(autouse=True, scope="session")
def _no_real_agent_settings(tmp_path_factory):
    """`portal connect` edits the agent programs' own settings, and must never find the developer's."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp("agent-home")))
        yield


@pytest.fixture
def clock():
    """Time stands still until a test calls `clock.shift(seconds)`."""
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


@pytest.fixture
def boss(db):
    return Person(User.objects.create_superuser("boss", password="password"))


@pytest.fixture
def owner(db):
    return Person(User.objects.create_user("owner", password="password", is_staff=True))


@pytest.fixture
def outsider(db):
    return Person(User.objects.create_user("outsider", password="password", is_staff=True))


@pytest.fixture
def manager(owner):
    """The lead of `shop`."""
    return owner.add_project("shop", lead="manager")


@pytest.fixture
def writer(owner, manager):
    return owner.add_role("shop/writer")


@pytest.fixture
def tester(owner, manager):
    return owner.add_role("shop/tester")


@pytest.fixture
def editor(outsider):
    """The lead of `blog`."""
    return outsider.add_project("blog", lead="editor")


@pytest.fixture
def statements(db):
    """`with statements() as made:` collects the SQL that a web process would run, less transaction control."""

    @contextmanager
    def collect():
        made = []

        def note(execute, sql, *rest):
            if not re.search("SAVEPOINT|portal_wakeup|pg_notify|pg_advisory", sql):
                made.append(sql)
            return execute(sql, *rest)

        with connection.execute_wrapper(note):
            yield made

    return collect


@pytest.fixture(autouse=True)
def _english_again():
    """A request leaves its language active on the test's thread."""
    yield
    translation.deactivate()
