"""The list of tokens in a browser."""

import pytest

pytestmark = pytest.mark.sqlite


def test_a_long_label_does_not_break_an_address_in_two(portal, project, page):
    portal.project(project, "lead")
    token = {"role": f"{project}/lead", "label": "the old laptop in the attic " * 3, "expires_in": 86400}
    portal.person.post("tokens", json=token).raise_for_status()

    page.goto("/admin/portal/token/")

    address = page.locator("tbody .party bdi", has_text=token["role"]).bounding_box()
    assert address["height"] < 30
