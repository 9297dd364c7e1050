import pytest

from tests.support.questions import Questions


@pytest.fixture
def ask(gateway):
    return Questions(gateway)
