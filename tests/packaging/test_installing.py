"""Each way to install limn, used away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# Builds at one place share ccache's results.
WORK = ROOT / "build/packaging"
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}


def run(*command, cwd=None, **settings):
    result = subprocess.run(
        command, cwd=cwd, env=ENVIRONMENT | settings, text=True, capture_output=True, check=False
    )
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


def learn_a_function(folder, *options):
    run("cmake", "-S", ROOT / "examples/cpp", "-B", folder, "-G", "Ninja", *options)
    run("cmake", "--build", folder, "--target", "learn_function")
    assert float(run(folder / "learn_function")) < 1e-3


def check_programs(folder, away):
    run(
        folder / "limn", "fit", ROOT / "assets/coffee.png", "--steps", "2", "-o", "a.limn", cwd=away
    )
    assert (away / "a.limn").exists()
    if (folder / "limn-viewer").exists():
        assert "frames" in run("xvfb-run", "-a", folder / "limn", "bench", "viewer", cwd=away)


@pytest.fixture(scope="module")
def repository():
    """The working tree as it stands, committed to a repository of its own."""
    folder = WORK / "repository"
    shutil.rmtree(folder, ignore_errors=True)
    for name in run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in [("init", "-b", "main"), ("add", "."), (*author, "commit", "-m", "test")]:
        run("git", *command, cwd=folder)
    return folder


def test_cmake_install(build, tmp_path):
    run("cmake", "--install", build, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    learn_a_function(tmp_path / "example", f"-DCMAKE_PREFIX_PATH={prefix}")
    check_programs(prefix / "bin", tmp_path)


def test_fetch_content(repository):
    shutil.rmtree(WORK / "example", ignore_errors=True)
    options = (
        f"-DLIMN_GIT_URL=file://{repository}",
        "-DLIMN_CUDA=OFF",
        "-DCMAKE_BUILD_TYPE=Release",
    )
    learn_a_function(WORK / "example", *options)


def test_cpack(build, tmp_path):
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    (deb,), (tarball,) = tmp_path.glob("*.deb"), tmp_path.glob("*.tar.gz")
    assert "libpng" in run("dpkg-deb", "--field", deb, "Depends")
    run("dpkg-deb", "--extract", deb, tmp_path / "deb")
    run("tar", "-xf", tarball, "--strip-components=1", "--one-top-level=tar", cwd=tmp_path)
    for prefix in (tmp_path / "deb/usr", tmp_path / "tar"):
        run("desktop-file-validate", prefix / "share/applications/limn.desktop")
        assert (prefix / "include/limn/limn.h").exists()
        check_programs(prefix / "bin", tmp_path)


@pytest.mark.parametrize("way", ["folder", "wheel", "git"])
def test_pip(way, repository, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    pip = (programs / "python", "-m", "pip")
    if way == "git":
        run(*pip, "install", f"git+file://{repository}", CMAKE_ARGS="-DLIMN_CUDA=OFF")
    elif way == "wheel":
        run(*pip, "wheel", "--no-deps", "-w", tmp_path, ROOT, SKBUILD_BUILD_DIR=str(WORK / "wheel"))
        run(*pip, "install", *tmp_path.glob("limn-*.whl"))
    else:
        run(*pip, "install", ".", cwd=ROOT, SKBUILD_BUILD_DIR=str(WORK / "wheel"))
    program = "import limn; print(limn.fit([[0.0, 1.0]] * 4, steps=50).psnr, limn.__file__)"
    decibels, package = run(programs / "python", "-c", program, cwd=tmp_path).split()
    assert float(decibels) > 20
    assert Path(package).is_relative_to(tmp_path)
    assert Path(package).with_name("py.typed").exists()
    assert "libtorch" not in run("ldd", *Path(package).parent.glob("*.so"))
    assert "--address" in run(programs / "limn-batch", "--help")
    check_programs(programs, tmp_path)
