"""The `reaxis` command, run in a scratch folder with a cache of its own."""

from pathlib import Path

import pytest
from command import Command


@pytest.fixture
def reaxis(tmp_path: Path) -> Command:
    return Command(tmp_path)
