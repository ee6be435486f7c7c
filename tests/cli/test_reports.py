import json
import re

import numpy as np
import pytest
from PIL import Image


def test_help_lists_the_settings_and_version_is_a_number(limn):
    assert "encoding.n_levels" in limn.run("fit", "--help").stdout
    assert limn.run("--version").stdout.startswith("limn 0.")


def test_the_main_help_fits_on_one_screen(limn):
    lines = limn.run("--help").stdout.splitlines()
    assert len(lines) <= 23
    assert max(map(len, lines)) <= 80
    named = {line.split()[0] for line in lines}
    assert named >= {"fit", "render", "export", "apply", "bench", "--model", "--no-interop"}


def test_common_flags_go_before_or_after_the_command(limn, photo):
    result = limn.run("--json", "--device", "cpu", "fit", photo, "--steps", 1)
    assert json.loads(result.stdout)["device"] == "cpu"


def test_doctor_gives_a_cure_for_a_missing_display(limn):
    report = limn.json("doctor")
    assert report["cpu"]["ok"]
    assert not report["opengl"]["ok"]
    assert "set DISPLAY" in report["opengl"]["detail"]


def test_bench_fits_the_images_of_a_folder(limn, photo):
    result = limn.run("bench", "splats", "--data", photo.parent, "--set", "train.steps=2", "--json")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["images"] for row in rows] == [1, 1, 1]
    assert rows[0]["work"] == "10,000 splats, 550 steps, but train.steps=2"
    assert all(row["psnr"] > 5 and row["seconds"] > 0 for row in rows)


def test_a_benchmark_says_which_file_it_lacks(limn, photo):
    limn.environment["LIMN_TEST_DATA"] = str(limn.folder)
    for name, lacked in [("meshes", "a mesh"), ("scans", "data/volume/bonsai.nrrd")]:
        assert f"needs {lacked}" in limn.run("bench", name, "--data", photo.parent, status=1).stderr


def test_the_help_and_the_manual_name_every_benchmark(limn, request):
    refusal = limn.run("bench", "something-unknown", status=2).stderr
    names = refusal.split("choose from ")[1].splitlines()[0].split(", ")
    assert ", ".join(names) + ";" in " ".join(limn.run("bench", "--help").stdout.split())
    manual = (request.config.rootpath / "docs/performance.md").read_text()
    assert set(" ".join(re.findall(r"`limn bench ([a-z -]+)`", manual)).split()) == set(names)


@pytest.mark.parametrize("model", ["splats", "triangles"])
@pytest.mark.parametrize("mode", ["RGBA", "I;16", "F"])
def test_fit_info_and_compare_give_one_score(limn, photo, model, mode):
    image = Image.open(photo).convert("RGBA")
    image.putalpha(Image.linear_gradient("L").resize(image.size).point(lambda a: max(a - 99, 0)))
    grey = np.asarray(image.convert("L"))
    others = {"I;16": 4 * grey.astype(np.uint16), "F": 3 * grey.astype(np.float32) - 99}
    (Image.fromarray(others[mode]) if mode in others else image).save(limn.folder / "a.tif")
    flags = ("--model", model, "--steps", 40, "-o", "a.limn", "--render", "b.tif")
    score = pytest.approx(limn.json("fit", "a.tif", *flags)["psnr"], abs=0.01)
    assert limn.json("info", "a.limn")["psnr"] == score
    assert limn.json("compare", "a.tif", "b.tif")["psnr"] == score
