import pytest


@pytest.fixture
def hub(owner, manager, writer, tester):
    """Makes `shop` a hub team, in which `writer` and `tester` are members, and returns its hub."""
    assert owner.patch("projects/shop", topology="hub").status_code == 200
    return manager
