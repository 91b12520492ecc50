import pytest

from tests.client.repositories import Checkout


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    made = Checkout(tmp_path)
    for name, value in made.variables.items():
        monkeypatch.setenv(name, value)
    return made
