"""Real portals and a real browser. `devtools.servers.portal.Portal` lists what a portal can do for a test."""

import os
import shutil
import sqlite3
from contextlib import ExitStack, closing, nullcontext
from types import SimpleNamespace
from uuid import uuid4

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from devtools.servers.portal import Portal, eventually
from devtools.servers.stores import large_setup
from tests.e2e.migrated import with_tables

BROWSER_PATIENCE_MS = 90_000


def program(*names, install):
    """The path of a program that a test needs. Without it the test is skipped, or in CI fails."""
    for name in names:
        if path := shutil.which(name):
            return path
    return missing(f"{names[0]} is not on the PATH. To get it: {install}")


def missing(advice):
    return pytest.fail(advice) if os.environ.get("CI") else pytest.skip(advice)


def freeze(portal, process):
    """Frozen inside a write, a process would keep SQLite's lock. So it is frozen while this has the lock."""
    with closing(sqlite3.connect(portal.home / "portal.sqlite3", timeout=60)) as database:
        database.execute("BEGIN IMMEDIATE")
        process.suspend()
        eventually(lambda: process.status() == psutil.STATUS_STOPPED)


def stores():
    """The settings that put a portal on PostgreSQL and Redis when the suite runs there, and else on SQLite."""
    url = os.environ.get("TEST_POSTGRES_URL")
    return large_setup(url) if url else nullcontext({})


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A failed test shows the end of its portal's log."""
    report = yield
    used = getattr(item, "funcargs", {}).get("portal")
    if report.failed and isinstance(used, Portal) and (used.folder / "output").exists():
        report.sections.append(("The portal's log", used.output[-6000:]))
    return report


@pytest.fixture(scope="package")
def portal():
    """One portal for every test that neither stops it nor needs it empty. Name projects with `project`."""
    quick = {"PORTAL_SWEEP_SECONDS": "5", "PORTAL_RUN_REST_SECONDS": "0.2"}
    with stores() as variables, with_tables(Portal(**variables, **quick)) as shared:
        yield shared


@pytest.fixture
def project():
    """An address that no other test uses."""
    return f"shop-{uuid4().hex[:8]}"


@pytest.fixture
def team(portal, project):
    """The tokens of a new project's `lead` and `writer`, and as `rest` the writer's client."""
    portal.project(project, "lead", "writer")
    lead, writer = portal.token(f"{project}/lead"), portal.token(f"{project}/writer")
    return SimpleNamespace(lead=lead, writer=writer, rest=portal.client(writer))


@pytest.fixture
def new_portal():
    """Makes portals of the test's own: `new_portal(PORTAL_RATE_LIMIT="5/min")`, `new_portal(start=False)`.

    One that is not started has no data folder yet, so `new_portal(start=False).start()` is a true first start.
    """
    with ExitStack() as stack:

        def make(start=True, **options):
            private = Portal(**{**stack.enter_context(stores()), **options})
            stack.callback(private.close)
            return with_tables(private).start() if start else private

        yield make


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, under which Django refuses queries: so it lasts one module only."""
    path = program(
        "chromium",
        "chromium-browser",
        "google-chrome",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        install="apt-get install chromium",
    )
    expect.set_options(timeout=BROWSER_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def sign_in(browser):
    """`sign_in(portal)` gives a new page on the admin's home. Other options go to `browser.new_context`."""
    with ExitStack() as stack:

        def open_admin(portal, username="admin", password=None, **options):
            context = stack.enter_context(browser.new_context(base_url=portal.url, **options))
            context.set_default_timeout(BROWSER_PATIENCE_MS)
            page = context.new_page()
            page.goto("/admin/login/?next=/admin/")
            page.fill("[name=username]", username)
            page.fill("[name=password]", password or portal.password)
            page.press("[name=password]", "Enter")
            page.wait_for_url(f"{portal.url}/admin/")
            return page

        yield open_admin


@pytest.fixture
def page(portal, sign_in):
    """The shared portal's admin, signed in as `admin`. `page.goto` takes a path."""
    return sign_in(portal)
