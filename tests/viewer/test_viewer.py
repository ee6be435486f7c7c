"""The real viewer, in a real window on a virtual display."""

import csv
import json
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from Xlib import Xatom, display


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def wait_for_the_picture(viewer):
    """At actual size, the window holds the very pixels of the saved picture."""
    viewer.key("0")
    picture = viewer.picture("p", "fit.png")
    left, top, right, bottom = map(int, viewer.box("picture"))
    x, y = (left + right + 1) // 2 - 48, (top + bottom + 1) // 2 - 32
    window = viewer.picture("w", "window.png")
    assert window.shape == (800, 1280, 3)
    assert abs(window[y : y + 64, x : x + 96] - picture).max() <= 1


@pytest.mark.parametrize("flags", [[], ["--no-interop"]])
def test_open_drag_a_slider_screenshot_export_and_quit(open_viewer, photo, flags):
    viewer = open_viewer(photo, *flags)
    first = viewer.settle()
    viewer.drag("count", 0.7, 0.9)
    second = viewer.settle()
    count = second["config"]["model"]["count"]
    assert count > 1000
    assert second["psnr"] > first["psnr"] + 3
    wait_for_the_picture(viewer)
    viewer.click("Export", "Export/Parameters as .npz")
    assert np.load(viewer.take("fit.npz"))["coords"].shape == (count, 2)
    assert ("interop off" if flags else "interop") in viewer.quit()


def test_the_sample_gives_way_to_a_drop_and_not_to_a_bad_one(open_viewer, limn, photo):
    viewer = open_viewer()
    assert viewer.run["name"] == "coffee.png"
    assert viewer.box("hint")
    viewer.key("question")
    viewer.click("keys/Close", "Field")
    viewer.drop(photo.rename(limn.folder / "my photo.png"))
    viewer.until(lambda: viewer.run["name"] == "my photo.png")
    viewer.key("space")
    assert viewer.settle()["config"]["model"]["otype"] == "field"
    assert viewer.xdotool("getwindowname", viewer.window) == "my photo.png - limn\n"
    assert viewer.box("dmax: only splats are clipped")
    wait_for_the_picture(viewer)

    (limn.folder / "notes.txt").write_text("not a picture")
    viewer.drop(limn.folder / "notes.txt")
    assert viewer.settle()["name"] == "my photo.png"
    viewer.click("message/Copy")
    assert "notes.txt: it is not a PNG, JPEG" in viewer.clipboard()


def test_compare_models_and_a_clone(open_viewer, limn, photo):
    viewer = open_viewer(photo, "--set", "model.count=800")
    viewer.click("Compare models")
    viewer.settle()
    runs = list(viewer.runs.values())
    assert [run["config"]["model"]["otype"] for run in runs] == ["splats", "field", "triangles"]
    assert [run["parameters"] for run in runs] == pytest.approx([6400] * 3, rel=0.05)
    assert len({run["config"]["train"]["seconds"] for run in runs}) == 1

    viewer.click("row C", "Clone")
    viewer.settle()
    viewer.drag("learning rate", 0.5, 0.4)
    rate = viewer.settle()["config"]["optimizer"]["learning_rate"]
    assert viewer.state["selected"] == "D"
    assert rate < viewer.runs["C"]["config"]["optimizer"]["learning_rate"]
    viewer.click("steps", "Table as CSV", "Plot as CSV")
    viewer.point_at("plot", 0.99)
    assert re.findall(r"^(\w)  [\d.]+ dB at step", viewer.state["plot"], re.M) == list("ABCD")
    table = rows_of(viewer.take("table.csv"))
    for row, run in zip(table, viewer.runs.values(), strict=True):
        assert float(row["psnr"]) == pytest.approx(run["psnr"], abs=1e-3)
        assert int(row["bytes"]) == 4 * run["parameters"]
        # How far a timed fit gets depends on the machine, but its score must be its picture's.
        viewer.click(f"row {row['run']}")
        viewer.settle()
        scores = limn.json("compare", viewer.save("p", "fit.png"), photo)
        assert float(row["ssim"]) == pytest.approx(scores["ssim"], abs=1e-4)
    marks = [row for row in rows_of(viewer.take("plot.csv")) if row["change"]]
    assert [(row["run"], row["change"]) for row in marks] == [
        ("D", f"optimizer.learning_rate={rate}")
    ]

    viewer.key("2")
    viewer.drag("panel B", 0.5, 0.8)
    labelled = viewer.view()
    labels = np.flatnonzero((labelled[:, 0] != 255).any(axis=1))[0]
    assert len({strip.tobytes() for strip in np.split(labelled[:labels], 4, axis=1)}) == 4
    panels = np.split(labelled[labels:], 4, axis=1)
    assert all((panel == panels[0]).all() for panel in panels)


def test_runs_that_would_not_fit_in_memory_are_refused_beforehand(open_viewer, limn, photo):
    if b"__asan_init" in limn.path.read_bytes():
        pytest.skip("AddressSanitizer needs the whole address space")
    Image.open(photo).resize((2000, 1500)).save(photo)
    viewer = open_viewer(photo, "--device", "cpu", "--set", "train.steps=2")
    viewer.settle()
    status = Path(f"/proc/{viewer.process.pid}/status").read_text()
    limit = 1024 * int(status.split("VmSize:")[1].split()[0]) + 500_000_000
    resource.prlimit(viewer.process.pid, resource.RLIMIT_AS, (limit, limit))
    viewer.click("Compare models")
    assert viewer.settle()["step"] == 2
    assert list(viewer.runs) == ["A"]
    assert viewer.state["messages"][-1].startswith("comparing the models needs about")


def test_waves_are_named_beside_gaussians(open_viewer, photo):
    viewer = open_viewer(photo, "--set", "model.count=800")
    viewer.click("Clone run")
    viewer.settle()
    viewer.click("Edit", "Edit/Presets", "preset/Splats: waves, for photographs")
    viewer.settle()
    viewer.click("Table as CSV", "Plot as CSV")
    for name in ["table.csv", "plot.csv"]:
        models = {row["run"]: row["model"] for row in rows_of(viewer.take(name))}
        assert models == {"A": "splats", "B": "wave splats"}


def test_inspect(open_viewer, photo):
    viewer = open_viewer(photo)
    fit = viewer.view()
    viewer.key("x")
    target = viewer.view()
    assert (fit != target).any()

    viewer.click("Wipe")
    viewer.drag("picture", 0.5, 0.25)
    wiped, third = viewer.view()[-len(fit) :], fit.shape[1] // 3
    assert (wiped[:, : third // 2] == target[:, : third // 2]).all()
    assert abs(wiped - fit)[:, third:].max() <= 1  # a GPU adds splats in any order

    viewer.click("Target", "channel", "channel/Green")
    assert (viewer.view() == target[..., [1]]).all()
    viewer.enter("exposure", "-1")
    assert abs(viewer.view() - target[..., [1]] / 2).max() <= 1
    viewer.enter("exposure", "0")
    viewer.click("Error")
    error = viewer.view()[: len(fit)]
    viewer.enter("error gain", "4")
    assert viewer.box("legend up to 7.97/255")
    assert viewer.view()[: len(fit)].mean() > 2 * error.mean()

    viewer.click("Fit", "channel", "channel/All channels", "overlay", "overlay/Outlines")
    assert (abs(viewer.view() - fit) > 1).any(axis=2).mean() > 0.01
    viewer.click("picture")
    assert viewer.settle()["picked"][0].startswith("Splat ")
    x, y, *values = map(
        int,
        re.fullmatch(
            r"x (\d+), y (\d+) .* target (\d+)  (\d+)  (\d+)", viewer.state["values"]
        ).groups(),
    )
    assert Image.open(photo).getpixel((x, y)) == tuple(values)

    viewer.click("pick/Close", "Field")
    viewer.settle()
    plain = viewer.view()
    viewer.click("overlay", "overlay/Grid cells")
    coarse = (viewer.view() != plain).mean()
    viewer.drag("grid level", 0.5, 0.95)
    assert (viewer.view() != plain).mean() > 4 * coarse > 0


def test_steer(open_viewer, limn, photo):
    viewer = open_viewer(photo)
    viewer.click("Settings")
    viewer.enter("filter", "beta2")
    viewer.enter("optimizer.beta2", "0.5")
    for key, expected in [("F12", 0.5), ("ctrl+z", 0.88), ("ctrl+shift+z", 0.5)]:
        viewer.key(key)
        assert viewer.settle()["config"]["optimizer"]["beta2"] == expected

    viewer.click("Edit", "Edit/Save as a preset...")
    viewer.xdotool("type", "mine")
    viewer.click("Save")
    (limn.folder / "few.json").write_text('{"model": {"count": 40}, "optimizer": {"beta2": 0.7}}')
    viewer.drop(limn.folder / "few.json")
    assert viewer.settle()["parameters"] == 320
    viewer.click("Edit", "Edit/Presets", "preset/mine")
    assert viewer.settle()["config"]["optimizer"]["beta2"] == 0.5
    assert (limn.state / "config/limn/presets/mine.json").exists()

    def error_under_the_brush():
        error = viewer.picture("p", "fit.png") - np.asarray(Image.open(photo))
        return (error[30:34, 20:70] ** 2).mean()

    before = error_under_the_brush()
    viewer.click("Training", "Paint detail")
    viewer.drag("picture", 0.2, 0.8)
    assert error_under_the_brush() < 0.7 * before


@pytest.mark.parametrize(
    "operator", [[], ["--operator", "radon:angles=9"], ["--operator", "fourier"]]
)
def test_copy_as_command_repeats_the_fit(open_viewer, limn, photo, operator):
    odd = photo.rename(limn.folder / 'it\'s $(a) "photo" 写真.png')
    viewer = open_viewer(odd, "--model", "field", "--set", "train.deterministic=true", *operator)
    viewer.drag("levels", 0.5, 0.15)
    viewer.key("r")
    shown = viewer.settle()
    viewer.key("ctrl+c")
    environment = limn.environment | {"PATH": f"{limn.path.parent}{os.pathsep}{os.environ['PATH']}"}
    command = viewer.clipboard() + " --json"
    output = subprocess.check_output(command, shell=True, cwd=limn.folder, env=environment)
    repeated = json.loads(output.splitlines()[-1])
    assert repeated["parameters"] == shown["parameters"]
    assert repeated["psnr"] == pytest.approx(shown["psnr"], abs=0.01)


def test_take_away(open_viewer, limn, photo):
    viewer = open_viewer(photo)
    viewer.settle()
    for kind in ("PNG", "EXR"):
        viewer.key("ctrl+p")
        viewer.enter("width", "300")
        viewer.click(kind, "Save")
        saved = limn.json("info", viewer.take(f"300x200.{kind.lower()}"))
        assert (saved["width"], saved["height"]) == (300, 200)

    viewer.key("0")
    viewer.click("File", "File/Record as animated WebP")
    with Image.open(viewer.take("fit.webp")) as animation:
        assert (animation.size, animation.n_frames > 20) == ((96, 64), True)
    viewer.click("File", "File/Record as numbered frames")
    viewer.settle()
    frames = [np.asarray(Image.open(path), int) for path in sorted(viewer.take("frames").iterdir())]
    assert (frames[-1] == viewer.view()).all()
    errors = [abs(frame - np.asarray(Image.open(photo))).mean() for frame in frames]
    assert errors[0] > errors[len(errors) // 2] > errors[-1]


def test_step_through_files_and_remember_them(open_viewer, limn, photo):
    (limn.folder / "set").mkdir()
    for name in ("a.png", "b.png"):
        Image.open(photo).save(limn.folder / "set" / name)
    viewer = open_viewer(photo, "--size", "1300x740")
    viewer.drop(limn.folder / "set", photo)
    assert viewer.settle()["name"] == "a.png"
    viewer.drag("dmax", 0.5, 0.6)
    dmax = viewer.settle()["config"]["model"]["dmax"]
    for key, name in [("Left", "photo.png"), ("Left", "b.png"), ("Right", "photo.png")]:
        viewer.key(key)
        assert viewer.settle()["name"] == name
    viewer.click(">")
    assert viewer.settle()["config"]["model"]["dmax"] == dmax
    viewer.drag("side edge", 0.5, -12)
    viewer.key("g")
    picture = viewer.box("picture")
    viewer.quit()

    viewer = open_viewer(limn.folder / "set/b.png")
    assert (viewer.state["window"], viewer.box("picture")) == ([1300, 740], picture)
    discard = next(label for label in viewer.state["landmarks"] if label.startswith("Discard all"))
    viewer.click(discard, "File", "File/Open recent", "recent/photo.png")
    assert viewer.settle()["name"] == "photo.png"
    viewer.quit()
    assert json.loads((limn.state / "limn/viewer.json").read_text())["folder"] == str(limn.folder)


def test_names_show_in_their_own_letters(open_viewer, limn, photo):
    """Letters that the font lacks would all look alike."""
    if shutil.which("fc-list") and not subprocess.check_output(["fc-list", ":charset=5199 771f"]):
        pytest.skip("there is no CJK font")
    viewer = open_viewer(photo)
    bars = []
    for name in ("写.png", "真.png", "ő.png", "ű.png"):
        viewer.drop(photo := photo.rename(limn.folder / name))
        bars.append(viewer.picture("w", "window.png")[-30:, :40].tobytes())
    assert len(set(bars)) == 4


def test_the_desktops_scale_and_a_window_of_nothing(open_viewer, screen, photo):
    server = display.Display(screen)
    root = server.screen().root
    root.change_property(Xatom.RESOURCE_MANAGER, Xatom.STRING, 8, b"Xft.dpi: 192\n")
    server.sync()
    try:
        viewer = open_viewer(photo)
    finally:
        root.delete_property(Xatom.RESOURCE_MANAGER)
        # The server may drop the last request of a client that has already left.
        server.sync()
        server.close()
    left, _, right, _ = viewer.box("channel")
    assert right - left == 2 * 130
    for size in ([1, 1], [1280, 720]):
        viewer.xdotool("windowsize", viewer.window, *size)
        viewer.until(lambda size=size: viewer.state["window"] == size)
    assert viewer.view().size > 0


def test_doctor_sees_opengl_and_a_missing_file_opens_no_window(open_viewer, limn):
    assert limn.json("doctor")["opengl"]["ok"]
    assert "no such file" in limn.run("missing.png", status=1).stderr


def test_a_short_random_walk(build):
    subprocess.run([build / "bin/limn-test-walk", "500", "1", "auto"], check=True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set", "optimizer.learning_rate=100", "--set", "train.steps=120"], "did not converge"),
        (["--operator", "radon:arc=3.14"], "look like radians"),
    ],
)
def test_the_viewer_says_what_the_command_line_says(open_viewer, photo, flags, message):
    viewer = open_viewer(photo, *flags)
    viewer.click("message/Copy")
    assert message in viewer.clipboard()


def test_a_volume_is_sliced_orbited_scanned_and_saved(open_viewer, limn):
    z, y, x = np.mgrid[:16, :20, :24]
    ball = (np.hypot(np.hypot(x - 8, y - 10), z - 8) < 6).astype(np.float32)
    np.save(limn.folder / "ball.npy", ball)
    viewer = open_viewer("ball.npy", "--axes", "zyx")
    assert viewer.settle()["psnr"] > 20

    def quarters():
        return [
            part for half in np.array_split(viewer.view(), 2) for part in np.array_split(half, 2, 1)
        ]

    def changed(before):
        return [
            bool(abs(old - new).mean() > 0.05) for old, new in zip(before, quarters(), strict=True)
        ]

    first = quarters()
    viewer.point_at("picture", 0.6, 0.75)
    viewer.button(True)
    viewer.point_at("picture", 0.7, 0.8)
    viewer.button(False)
    assert changed(first) == [False, False, False, True]
    orbited = quarters()
    viewer.click("picture", along=0.4, down=0.2)
    assert changed(orbited)[1:3] == [True, True]
    sliced = quarters()
    viewer.click("volume style", "volume style/Isosurface")
    assert changed(sliced) == [False, False, False, True]
    viewer.quit()


def test_a_measured_scans_views_and_centre_act_live(open_viewer, limn):
    z, y, x = np.mgrid[:4, :24, :24]
    # A few views would recover a plain ball, so this one has a texture.
    texture = np.random.default_rng(0).random(x.shape, np.float32)
    np.save(limn.folder / "ball.npy", (np.hypot(np.hypot(x - 8, y - 10), z - 2) < 8) * texture)
    limn.run("apply", "ball.npy", "--axes", "zyx", "--operator", "radon:angles=40", "-o", "a.nrrd")
    viewer = open_viewer("a.nrrd", "--operator", "radon")
    viewer.click("Operator")
    assert "noise" not in viewer.state["landmarks"]
    whole, sharp = viewer.view(), viewer.run["psnr"]
    viewer.click("center", along=0.95)
    assert viewer.settle()["psnr"] < sharp - 5
    viewer.key("ctrl+z")
    viewer.click("views", along=0.3)
    assert 1 < viewer.settle()["config"]["operator"]["views"] < 8
    assert abs(viewer.view() - whole).mean() > 0.2
    viewer.quit()


@pytest.mark.parametrize("is_measured", [True, False])
def test_the_copied_command_repeats_the_fit_of_a_scan(open_viewer, limn, is_measured):
    volume = np.random.default_rng(0).integers(0, 256, (4, 12, 12), np.uint8)
    np.save(limn.folder / "a.npy", volume / 255 if is_measured else volume)
    changes = ("--set", "optimizer.otype=Adam", "--set", "train.steps=20")
    viewer = open_viewer("a.npy", "--axes", "zyx", "--operator", "radon:angles=4", *changes)
    shown = viewer.settle()
    viewer.key("ctrl+c")
    environment = limn.environment | {"PATH": f"{limn.path.parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.check_output(viewer.clipboard(), shell=True, cwd=limn.folder, env=environment)
    repeated = limn.json("info", "a-fit.limn")
    assert repeated["parameters"] == shown["parameters"]
    assert repeated["config"]["optimizer"] == shown["config"]["optimizer"]
    viewer.quit()


def test_a_mesh_is_orbited_cut_and_exported(open_viewer, limn):
    corners = "v 0 0 0\nv 2 0 0\nv 0 2 0\nv 0 0 2\n"
    (limn.folder / "a.obj").write_text(corners + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    changes = (
        "model.batch_size=2048",
        "train.steps=100",
        "network.n_neurons=16",
        "encoding.n_levels=3",
        "optimizer.learning_rate=0.01",
    )
    viewer = open_viewer("a.obj", *(word for change in changes for word in ("--set", change)))
    viewer.settle()
    first = viewer.view()
    viewer.drag("picture", 0.5, 0.56)
    orbited = viewer.view()
    assert abs(orbited - first).mean() > 0.5
    viewer.click("surface style", "surface style/Normals")
    assert abs(viewer.view() - orbited).mean() > 5
    viewer.click("surface style", "surface style/Shaded", "cut", "cut/Cut at y")
    redness = -np.diff(viewer.view()[..., ::2])
    assert (redness > 60).mean() > (redness < -60).mean() > 0.002
    viewer.click("Export", "Export/Surface as .obj")
    assert viewer.take("fit.obj").read_text().count("\nf ") > 10000
    viewer.quit()
