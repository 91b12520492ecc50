"""Django's changelist in a browser."""

import pytest

from devtools.servers.portal import Portal
from tests.e2e.migrated import with_tables

pytestmark = pytest.mark.sqlite


@pytest.fixture(scope="module")
def portal():
    with with_tables(Portal(PORTAL_SWEEP_SECONDS="30")) as own:
        own.team("shop", "manager", "writer")
        own.team("blog", "editor")
        yield own


def test_tokens_are_filtered_and_revoked_from_their_list(portal, page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/admin/portal/token/")
    with page.expect_navigation():
        page.get_by_label("Project").select_option(label="Project: shop")
    assert page.locator("tbody tr").count() == 2
    with page.expect_navigation():
        page.locator("tr", has_text="shop/writer").get_by_role("button", name="Revoke").click()
    with page.expect_navigation():
        page.get_by_label("Status").select_option(label="Status: not in force")
    assert page.locator("tbody .party bdi").all_inner_texts() == ["shop/writer"]
