import pytest

from tests.clients.rig import Rig
from tests.support.installed import installed


@pytest.fixture
def rig(tmp_path, tmp_path_factory):
    return Rig(tmp_path, installed(tmp_path_factory).programs)
