import csv
import json
import os
import pty
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "I;16"])
def test_fit_agrees_with_render_followed_by_compare(limn, photo, mode):
    image = Image.open(photo)
    if mode == "I;16":
        Image.fromarray(np.asarray(image.convert("L"), np.uint16) * 251).save(photo)
    else:
        image.convert(mode).save(photo)
    fit = limn.json("fit", photo, "--steps", 60, "-o", "a.limn")
    limn.run("render", "a.limn", "-o", "a.png")
    compared = limn.json("compare", photo, "a.png")
    channels = 1 if mode == "I;16" else len(mode)
    assert (fit["width"], fit["height"], fit["channels"], fit["steps"]) == (96, 64, channels, 60)
    assert fit["parameters"] == 260 * (5 + channels)
    assert 0 < fit["seconds"] < fit["total_seconds"]
    assert fit["psnr"] > 30
    assert fit["psnr"] == pytest.approx(compared["psnr"], abs=1e-3)
    assert fit["ssim"] == pytest.approx(compared["ssim"], abs=1e-5)
    assert limn.json("info", "a.png")["bit_depth"] == (16 if mode == "I;16" else 8)


def test_settings_rank_config_then_flags_then_set(limn, photo):
    config = {"model": {"count": 50, "dmax": 0.5}, "train": {"steps": 7, "seed": 3}}
    (limn.folder / "c.json").write_text(json.dumps(config))
    flags = ["--model", "splats", "--config", "c.json", "--steps", 9, "--set", "model.count=40"]
    limn.run("fit", *flags, photo, "-o", "a.limn")
    info = limn.json("info", "a.limn")
    model, train = info["config"]["model"], info["config"]["train"]
    assert (model["count"], model["dmax"], train["seed"], info["steps"]) == (40, 0.5, 3, 9)


def test_a_checkpoint_trains_further_in_place_and_never_gets_worse(limn, photo):
    best = limn.json("fit", photo, "--steps", 50, "-o", "a.limn")["psnr"]
    for more, total in [(2, 52), (200, 252)]:
        fit = limn.json("fit", "a.limn", "--steps", more, "-o", "a.limn")
        assert fit["steps"] == total
        assert fit["psnr"] > best - 1e-3
        assert limn.json("info", "a.limn")["config"]["train"]["steps"] == total
        best = fit["psnr"]
    assert limn.json("fit", "a.limn", "--target-psnr", 10, "-o", "a.limn")["finished"]
    larger = limn.json("fit", "a.limn", "--set", "model.count=600")
    assert larger["parameters"] == 600 * 8
    assert larger["psnr"] > best + 1


def test_seconds_set_the_schedule_and_a_target_stops_it(limn, photo):
    timed = limn.json("fit", photo, "--seconds", 0.2)
    assert timed["finished"]
    assert timed["parameters"] == 260 * 8
    early = limn.json("fit", photo, "--target-psnr", 28)
    assert early["psnr"] >= 28
    assert early["steps"] < 1000
    assert "short of 90 dB" in limn.run("fit", photo, "--steps", 5, "--target-psnr", 90).stderr


def test_log_and_numbered_pictures(limn, photo):
    extras = ["--log", "log.csv", "--render", "out.png", "--render-every", 8]
    fit = limn.json("fit", photo, "--steps", 20, *extras)
    rows = list(csv.DictReader((limn.folder / "log.csv").read_text().splitlines()))
    assert [int(row["step"]) for row in rows] == list(range(21))
    assert float(rows[-1]["psnr"]) == pytest.approx(fit["psnr"], abs=1e-2)
    at_eight = limn.json("compare", photo, "out-000008.png")["psnr"]
    assert float(rows[8]["psnr"]) == pytest.approx(at_eight, abs=1e-2)
    assert len(list(limn.folder.glob("out*.png"))) == 3


def test_the_log_of_a_resumed_fit_goes_on(limn, photo):
    for source in (photo, "a.limn"):
        limn.run("fit", source, "--steps", 5, "-o", "a.limn", "--log", "log.csv")
    rows = csv.DictReader((limn.folder / "log.csv").read_text().splitlines())
    assert [int(row["step"]) for row in rows] == list(range(11))


def test_a_numbered_picture_spares_the_input_and_its_failure_spares_the_fit(limn, photo):
    source = photo.rename(limn.folder / "p-000002.png")
    before = source.read_bytes()
    limn.run("fit", source, "--render", "p.png", "--render-every", 2, "-o", "a.limn", status=2)
    assert source.read_bytes() == before
    assert limn.json("info", "a.limn")["steps"] == 2


def test_saving_keeps_links_and_permissions(limn, photo):
    real, link = limn.folder / "real.limn", limn.folder / "link.limn"
    limn.run("fit", photo, "--steps", 2, "-o", real)
    real.chmod(0o600)
    link.symlink_to(real)
    limn.run("fit", link, "--steps", 2, "-o", link)
    assert link.is_symlink()
    assert (limn.json("info", real)["steps"], real.stat().st_mode & 0o777) == (4, 0o600)
    real.chmod(0o400)
    assert "read-only" in limn.run("fit", photo, "-o", real, status=1).stderr


def test_several_inputs_go_to_a_folder_and_a_bad_one_does_not_stop_the_rest(limn, photo):
    odd = limn.folder / 'caf\u00e9 "1".jpg'
    Image.open(photo).save(odd)
    result = limn.run("fit", photo, "no.png", odd, "--steps", 5, "-o", "fits", "--json", status=1)
    assert [json.loads(line)["input"] for line in result.stdout.splitlines()] == [
        str(photo),
        "no.png",
        str(odd),
    ]
    assert sorted(path.stem for path in (limn.folder / "fits").iterdir()) == [odd.stem, "photo"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_saves_a_checkpoint_that_finishes_its_own_schedule(limn, photo, ending):
    steps = ["--device", "cpu", "--steps", 3000]
    whole = limn.json("fit", photo, *steps)
    with limn.start(
        "fit", photo, *steps, "-o", "a.limn", "--render", "p.png", "--render-every", 1
    ) as process:
        while process.poll() is None and not (limn.folder / "p-000003.png").exists():
            time.sleep(0.002)
        process.send_signal(ending)
        assert process.wait() == 130
    assert not limn.json("info", "a.limn")["finished"]
    resumed = limn.json("fit", "a.limn", "--device", "cpu")
    assert (resumed["steps"], resumed["psnr"]) == (3000, whole["psnr"])


def test_the_progress_bar_shows_on_a_terminal_only(limn, photo):
    reader, terminal = pty.openpty()
    with limn.start("fit", photo, "--seconds", 0.5, stderr=terminal) as process:
        assert process.wait() == 0
    assert b"%  step" in os.read(reader, 1 << 16)
    os.close(reader)
    os.close(terminal)
    assert "%" not in limn.run("fit", photo, "--seconds", 0.2).stderr
    assert limn.run("fit", photo, "--steps", 2, "--quiet").stderr == ""


def test_without_a_display_the_sample_is_fitted_and_written(limn):
    result = limn.run("--set", "train.steps=10")
    assert str(limn.folder / "coffee-fit.png") in result.stderr
    assert Image.open(limn.folder / "coffee-fit.png").size == (600, 400)


def test_a_checkpoint_of_format_1_opens_whole(limn):
    shutil.copy(Path(__file__).parent.parent / "data/format-1.limn", limn.folder)
    info = limn.json("info", "format-1.limn")
    assert (info["width"], info["height"], info["steps"], info["parameters"]) == (24, 16, 40, 160)
    assert info["psnr"] == pytest.approx(40.27, abs=0.01)
    assert limn.json("fit", "format-1.limn", "--steps", 200)["psnr"] > info["psnr"]


def test_a_checkpoint_of_waves_in_format_1_still_opens(limn):
    info = limn.json("info", Path(__file__).parent.parent / "data/format-1-waves.limn")
    assert (info["steps"], info["parameters"]) == (40, 160)
    assert info["psnr"] == pytest.approx(39.98, abs=0.01)
