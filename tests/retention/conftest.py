import pytest

from tests.support.questions import Questions
from tests.support.retention import Keeper


@pytest.fixture
def ask(gateway):
    return Questions(gateway)


@pytest.fixture
def keeper(gateway):
    return Keeper(gateway)
