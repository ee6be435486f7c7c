import json
import signal
import time
import zlib

import numpy as np
import pytest
from PIL import Image


def recovery_files(limn):
    return list(limn.state.glob("limn/recovery/*/*.limn"))


def wait_while_running(process, condition):
    while not condition():
        assert process.poll() is None
        time.sleep(0.002)


def test_a_kill_at_any_moment_leaves_whole_files(limn, photo):
    Image.open(photo).resize((600, 400)).save(photo)
    command = ("fit", photo, "--model", "pixels", "--steps", 1, "--device", "cpu")
    command += ("-o", "a.limn", "--render", "a.png")
    began = time.monotonic()
    limn.run(*command)
    for delay in np.linspace(0, time.monotonic() - began, 12):
        with limn.start(*command) as process:
            time.sleep(delay)
            process.kill()
        assert limn.json("info", "a.limn")["steps"] == 1
        Image.open(limn.folder / "a.png").load()


@pytest.mark.parametrize("flags", [("-o", "old.limn"), ("-o", "old.lmz"), ("--render", "old.png")])
def test_a_write_that_fails_part_way_leaves_the_old_file(limn, photo, flags):
    (limn.folder / flags[1]).write_text("old")
    errors = limn.run_limited("FSIZE", 300, "fit", photo, "--steps", 20, *flags).stderr
    assert f"cannot write {flags[1]}" in errors
    assert (limn.folder / flags[1]).read_text() == "old"
    assert {path.name for path in limn.folder.iterdir()} == {"photo.png", flags[1]}


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_fit_goes_on_and_equals_one_that_ran_through(limn, photo, stop):
    command = ("fit", photo, "--steps", 3000, "--device", "cpu", "-o", "a.lmz")
    with limn.start(*command, "--recovery-every", 0.02) as process:
        wait_while_running(process, lambda: recovery_files(limn))
        process.send_signal(stop)
    assert not (limn.folder / "a.lmz").exists()
    assert "going on from step" in limn.run(*command).stderr
    assert recovery_files(limn) == []
    limn.run(*command[:-1], "b.lmz", "--threads", 1)
    assert (limn.folder / "a.lmz").read_bytes() == (limn.folder / "b.lmz").read_bytes()


@pytest.mark.parametrize("flags", [(), ("--bpp", 2)])
def test_a_batch_outlasts_a_bad_file_and_skips_what_is_done(limn, photo, flags):
    (limn.folder / "bad.png").write_text("hello")
    Image.open(photo).rotate(90).save(limn.folder / "other.png")

    def fitted(*more):
        inputs = ("photo.png", "bad.png", "other.png")
        result = limn.run(
            "fit", *inputs, "-o", "out", "--steps", 5, "--json", *flags, *more, status=1
        )
        assert "cannot read bad.png" in result.stderr
        rows = [json.loads(line) for line in result.stdout.splitlines()]
        assert "cannot read bad.png" in rows.pop(1)["error"]
        assert len(rows) == 2
        return [row["input"] for row in rows if not row.get("skipped")]

    assert fitted() == ["photo.png", "other.png"]
    assert fitted() == []
    Image.open(photo).rotate(180).save(limn.folder / "other.png")
    assert fitted() == ["other.png"]
    next((limn.folder / "out").glob("photo.*")).write_text("damaged")
    assert fitted() == ["photo.png"]
    assert len(fitted("--force")) == len(fitted("--seed", 2)) == 2


def test_no_output_replaces_a_file_that_is_read(limn, photo):
    (limn.folder / "c.json").write_text("{}")
    for name in ("image.lmz", "a-000001.png"):
        (limn.folder / name).write_bytes(photo.read_bytes())
    (limn.folder / "link.png").symlink_to(photo)
    for command in [
        "fit image.lmz -o image.lmz",
        "fit photo.png --render link.png",
        "fit photo.png --config c.json --log c.json",
        "fit photo.png --reference a-000001.png --render a.png --render-every 1",
    ]:
        assert "is an input" in limn.run(*command.split(), status=2).stderr


def interrupt(limn, *command):
    with limn.start(*command, "--render", "frame.png", "--render-every", 1) as process:
        wait_while_running(process, lambda: list(limn.folder.glob("frame*.png")))
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130
    for frame in limn.folder.glob("frame*.png"):
        frame.unlink()


def test_an_interrupted_fit_goes_on_and_replaces_no_other(limn, photo):
    command = ("fit", photo, "--steps", 2000, "-o", "a.limn")
    interrupt(limn, *command)
    assert "going on from step" in limn.run(*command).stderr
    finished = (limn.folder / "a.limn").read_bytes()
    interrupt(limn, *command)
    assert (limn.folder / "a.limn").read_bytes() == finished
    assert len(recovery_files(limn)) == 1


def test_a_checkpoint_of_the_same_length_is_another_input(limn, photo):
    limn.run("fit", photo, "--steps", 2, "-o", "a.limn")
    command = ("fit", "a.limn", "--steps", 1, "-o", "out/")
    limn.run(*command)
    assert limn.json(*command)["skipped"]
    raw = (limn.folder / "a.limn").read_bytes()[:-4].replace(b'"steps":2.0', b'"steps":3.0')
    (limn.folder / "a.limn").write_bytes(raw + zlib.crc32(raw).to_bytes(4, "little"))
    assert limn.json(*command)["steps"] == 4


def test_a_rerun_keeps_results_that_were_trained_further_in_place(limn, photo):
    Image.open(photo).save(limn.folder / "other.png")
    first = ("fit", photo, "other.png", "--steps", 5, "-o", "out")
    further = ("fit", "out/photo.limn", "out/other.limn", "--steps", 7, "-o", "out")
    for command in (first, further, further, first):
        limn.run(*command)
    assert limn.json("info", "out/other.limn")["steps"] == 12
