"""The house that these tests share."""

import pytest

from .house import House


@pytest.fixture
def house(home):
    return House(home)
