import pytest

from tests.admin.desk import Desk


@pytest.fixture
def desk(owner):
    """The admin as `owner` sees it."""
    return Desk(owner)
