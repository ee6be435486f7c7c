"""limn-batch on a real Ray cluster of two workers."""

import csv
import os
import subprocess
import sys
import time

import pytest
from PIL import Image
from ray.cluster_utils import Cluster


@pytest.fixture
def cluster(build, monkeypatch):
    monkeypatch.setenv("PATH", f"{build / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    made = Cluster()
    for cores in (0, 1, 1):
        made.add_node(
            num_cpus=cores, num_gpus=0, object_store_memory=10**8, include_dashboard=False
        )
    yield made
    made.shutdown()


def test_a_worker_dies_and_a_rerun_resumes(cluster, photo, tmp_path):
    names = [f"{'deep/' * (number % 2)}{number}.png" for number in range(20)] + ["0.jpg", "=1.png"]
    (tmp_path / "in/deep").mkdir(parents=True)
    for name in names:
        Image.open(photo).save(tmp_path / "in" / name)
    (tmp_path / "in/bad.png").write_text("hello")
    command = [sys.executable, "-m", "limn.batch", "in", "-o", "out", "--chunk", "2"]
    command += ["--address", cluster.address, "--", "--steps", "1500", "--device", "cpu"]

    def results():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/**/*.limn")}

    def table():
        with (tmp_path / "out/results.csv").open() as file:
            return {
                os.path.relpath(row["input"], tmp_path / "in"): row for row in csv.DictReader(file)
            }

    with subprocess.Popen(command, cwd=tmp_path) as batch:
        while len(results()) < 5:
            assert batch.poll() is None
            time.sleep(0.01)
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        assert len(results()) < len(names)
    assert batch.returncode == 1
    rows = table()
    assert "cannot read" in rows.pop("bad.png")["error"]
    assert sorted(rows) == sorted(names)
    assert all(float(row["psnr"]) > 25 for row in rows.values())
    assert len(results()) == len(names)

    before = results()
    Image.open(photo).save(tmp_path / "in/bad.png")
    subprocess.run(command, cwd=tmp_path, check=True)
    assert results().items() > before.items()
    assert table().items() > rows.items()

    wrong = subprocess.run([*command, "--wrong"], cwd=tmp_path, capture_output=True, check=False)
    assert (wrong.returncode, b"--wrong was not expected" in wrong.stderr) == (2, True)
