import pytest

from tests.audit.chains import write_chain


@pytest.fixture
def chain(shop):
    return write_chain(shop)
