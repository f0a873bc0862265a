"""These checks are run by `make check-*`. pytest does not collect them by itself."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def wheel():
    [path] = (ROOT / "dist").glob("habitus-*.whl")
    return path


@pytest.fixture
def environment(tmp_path):
    """Makes a virtual environment, runs each `uv pip install` in it, and returns its bin folder."""

    def make(*installs):
        uv, folder = Path(sys.executable).with_name("uv"), tmp_path / "venv"
        subprocess.run(
            [uv, "venv", "--quiet", "--clear", "--python", sys.executable, folder], check=True
        )
        for arguments in installs:
            subprocess.run(
                [uv, "pip", "install", "--quiet", "--python", folder, *arguments], check=True
            )
        return folder / "bin"

    return make
