"""Every test that takes `office` runs on each of the real programs. A program that is not installed fails it."""

from contextlib import closing

import pytest

pytest.register_assert_rewrite("tests.agents.office")

from devtools.servers.portal import Portal  # noqa: E402
from tests.agents.model import Model  # noqa: E402
from tests.agents.office import Admin, Office  # noqa: E402
from tests.agents.programs import PROGRAMS  # noqa: E402
from tests.e2e.conftest import browser, sign_in  # noqa: E402, F401
from tests.e2e.migrated import with_tables  # noqa: E402


@pytest.fixture(scope="package")
def portal():
    with with_tables(Portal(PORTAL_SWEEP_SECONDS="5")) as shared:
        yield shared


@pytest.fixture(scope="package")
def admin(portal):
    signed_in = Admin(portal)
    with closing(signed_in.pages):
        yield signed_in


@pytest.fixture(params=PROGRAMS, ids=lambda program: program.__name__)
def office(request, portal, admin, tmp_path):
    with Model() as model:
        yield Office(portal, admin, request.param(model, tmp_path / "home"), tmp_path / "shop")
