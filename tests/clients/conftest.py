import sys
from pathlib import Path

import pytest

from tests.clients.rig import Rig


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path, Path(sys.executable).parent)
