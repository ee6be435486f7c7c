import os
import subprocess

import pytest
from driver import Viewer


@pytest.fixture(scope="session")
def screen():
    """LIMN_TEST_DISPLAY names a virtual display to use, such as one that draws on a GPU."""
    if name := os.environ.get("LIMN_TEST_DISPLAY"):
        yield name
        return
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()


@pytest.fixture
def open_viewer(limn, screen):
    limn.environment["DISPLAY"] = screen
    # Mesa and fontconfig keep memory until the process ends.
    limn.environment["ASAN_OPTIONS"] = "detect_leaks=0"
    processes = []

    def start(*arguments):
        processes.append(limn.start("--narrate", "--set", "train.steps=60", *arguments))
        return Viewer(limn, processes[-1])

    yield start
    for process in processes:
        process.kill()
        process.communicate()
