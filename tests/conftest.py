"""Tests that use limn as its users do: through its programs and its files."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent


class Limn:
    def __init__(self, build, folder):
        self.path = build / "bin/limn"
        self.folder = folder
        hidden = ("DISPLAY", "WAYLAND_DISPLAY", "LIMN_TEST_DATA")
        self.environment = {key: value for key, value in os.environ.items() if key not in hidden}

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [self.path, *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, text=True, **options
        )

    def run(self, *arguments, status=0):
        with self.start(*arguments) as process:
            output, errors = process.communicate(timeout=300)
        assert process.returncode == status, errors
        return subprocess.CompletedProcess(arguments, status, output, errors)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)


@pytest.fixture(scope="session")
def build():
    return Path(os.environ.get("LIMN_BUILD", ROOT / "build"))


@pytest.fixture
def limn(build, tmp_path):
    return Limn(build, tmp_path)


@pytest.fixture
def photo(tmp_path):
    """A 96x64 part of the sample."""
    path = tmp_path / "photo.png"
    Image.open(ROOT / "assets/coffee.png").crop((200, 120, 296, 184)).save(path)
    return path
