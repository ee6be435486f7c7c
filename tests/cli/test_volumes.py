"""Volumes and scans, from the command line."""

import gzip
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

DATA = Path(os.environ.get("LIMN_TEST_DATA", Path(__file__).parents[3] / "shared"))
VOLUME = np.random.default_rng(0).integers(0, 256, (5, 6, 7), np.uint8)
CONE = "conebeam:source_distance=3000,detector_distance=0"
ZYX = ("--axes", "zyx")


def shared(name):
    if not (DATA / name).exists():
        pytest.skip(f"{DATA / name} is missing")
    return DATA / name


def read(limn, path, *flags):
    limn.run("apply", path, *flags, "--operator", "Identity", "-o", "read.npy")
    return np.load(limn.folder / "read.npy")


def nrrd(array, kind, *lines, newline="\n", pack=bytes):
    sizes = " ".join(map(str, array.shape[::-1]))
    head = [
        "NRRD0004",
        "# a comment",
        f"type: {kind}",
        f"dimension: {array.ndim}",
        f"sizes: {sizes}",
    ]
    return newline.join([*head, *lines, "", ""]).encode() + pack(array.tobytes())


def nifti(array, code, order="<", slope=0.0, offset=0.0):
    head = bytearray(352)
    struct.pack_into(order + "i", head, 0, 348)
    struct.pack_into(order + "8h", head, 40, 3, *array.shape[::-1], 1, 1, 1, 1)
    struct.pack_into(order + "2h", head, 70, code, 8 * array.itemsize)
    struct.pack_into(order + "4f", head, 76, 1, 0.5, 2, 3)
    struct.pack_into(order + "3f", head, 108, 352, slope, offset)
    head[344:348] = b"n+1\0"
    return bytes(head) + array.astype(array.dtype.newbyteorder(order)).tobytes()


def phantom(slices=6, side=32):
    z, y, x = np.mgrid[:slices, :side, :side]
    disc = np.hypot(x - 0.5 * side, y - 0.47 * side) < 0.35 * side
    spot = np.hypot(x - 0.35 * side - z, y - 0.4 * side) < 0.1 * side
    return (0.02 * disc + 0.03 * spot).astype(np.float32)


def psnr(found, truth):
    return 10 * np.log10(truth.max() ** 2 / max(np.mean((found - truth) ** 2), 1e-30))


def axis_of(limn, checkpoint):
    return limn.json("info", checkpoint)["config"]["operator"]["center"]


def project(limn, volume, operator):
    np.save(limn.folder / "truth.npy", volume)
    limn.run("apply", "truth.npy", *ZYX, "--operator", operator, "-o", "scan.npy")
    return np.load(limn.folder / "scan.npy")


FLOATS = VOLUME.astype(np.float32) - 100
FILES = {
    "raw.nrrd": (nrrd(VOLUME, "uchar", "encoding: raw"), VOLUME / 255),
    "windows.nrrd": (nrrd(VOLUME, "uint8", "encoding: raw", newline="\r\n"), VOLUME / 255),
    "packed.nrrd": (
        nrrd(FLOATS.astype(">i2"), "short", "encoding: gzip", "endian: big", pack=gzip.compress),
        FLOATS,
    ),
    "double.nrrd": (
        nrrd(FLOATS.astype("<f8"), "double", "encoding: raw", "endian: little"),
        FLOATS,
    ),
    "plain.nii": (nifti(FLOATS, 16), FLOATS),
    "big.nii.gz": (gzip.compress(nifti(VOLUME.astype("i2"), 4, ">", 2, -7)), 2.0 * VOLUME - 7),
}


@pytest.mark.parametrize("name", FILES)
def test_a_volumes_file_is_read(limn, name):
    data, expected = FILES[name]
    (limn.folder / name).write_bytes(data)
    np.testing.assert_allclose(read(limn, name), expected, atol=1e-5)
    (limn.folder / name).write_bytes(data[:-40])
    assert name in limn.run("info", name, status=1).stderr


def test_a_stack_an_animation_and_a_folder_are_volumes_with_axes(limn):
    pages = [Image.fromarray(page) for page in VOLUME]
    for name in ("a.tif", "a.gif", "a.webp"):
        pages[0].save(limn.folder / name, save_all=True, append_images=pages[1:], lossless=True)
    (limn.folder / "slices").mkdir()
    for number, page in zip((1, 2, 10, 11, 100), pages, strict=True):
        page.save(limn.folder / f"slices/s{number}.png")
    for name in ("a.tif", "a.gif", "a.webp", "slices"):
        found = read(limn, name, *ZYX)
        np.testing.assert_allclose(found.reshape(5, 6, 7, -1)[..., 0], VOLUME / 255, atol=1e-6)
    assert "--axes zyx" in limn.run("info", "a.tif").stderr
    pages[0].resize((8, 8)).save(limn.folder / "slices/s5.png")
    assert "s5.png" in limn.run("fit", "slices", *ZYX, status=1).stderr


@pytest.mark.parametrize(
    ("axes", "order"), [("zyx", (0, 1, 2)), ("yxz", (1, 2, 0)), ("xyz", (2, 1, 0))]
)
def test_an_array_is_a_volume_in_any_order_of_axes(limn, axes, order):
    np.save(limn.folder / "a.npy", FLOATS.transpose(order))
    np.testing.assert_array_equal(read(limn, "a.npy", "--axes", axes), FLOATS)


@pytest.mark.parametrize("output", ["b.nrrd", "b.tif"])
@pytest.mark.parametrize("saved", ["a.limn", "a.lmz"])
def test_values_and_spacing_outlast_a_fit(limn, saved, output):
    (limn.folder / "a.nii").write_bytes(nifti(FLOATS, 16))
    limn.run(
        "fit",
        "a.nii",
        "--model",
        "pixels",
        "--steps",
        1,
        "--set",
        "optimizer.learning_rate=1e-7",
        "-o",
        "a.limn",
    )
    if saved == "a.lmz":
        limn.run("fit", "a.limn", "-o", saved, "--bytes", 900)
    limn.run("render", saved, "-o", output)
    assert limn.json("info", output, *ZYX)["spacing"] == pytest.approx([0.5, 2, 3])
    np.testing.assert_allclose(read(limn, output, *ZYX), FLOATS, atol=1)
    limn.run("render", saved, "--slice", 3, "-o", "slice.npy")
    np.testing.assert_allclose(np.load(limn.folder / "slice.npy"), FLOATS[3], atol=1)


@pytest.mark.parametrize("name", ["volume-format-3.limn", "volume-format-3.lmz"])
def test_saved_volumes_still_open(limn, name):
    limn.run("render", Path(__file__).parents[1] / "data" / name, "-o", "a.npy")
    assert psnr(np.load(limn.folder / "a.npy"), phantom(3, 10)) > 30


@pytest.mark.parametrize("model", ["splats", "field", "pixels"])
def test_a_picture_may_have_nine_channels(limn, photo, model):
    picture = np.asarray(Image.open(photo).resize((24, 16)), np.float32)[..., :3] / 255
    maps = np.dstack([picture, 1 - picture, picture**2])
    np.save(limn.folder / "a.npy", maps)
    limn.run("fit", "a.npy", "--axes", "yxc", "--model", model, "--steps", 200, "--render", "b.tif")
    assert psnr(read(limn, "b.tif"), maps) > 33


def test_splats_of_many_channels_are_saved_enlarged_and_exported(limn):
    y, x = np.mgrid[:16, :20]
    maps = np.dstack([0.5 + 0.4 * np.sin(0.1 * c * x + 0.2 * y) for c in range(6)])
    np.save(limn.folder / "a.npy", maps)
    limn.run("fit", "a.npy", "--axes", "yxc", "--steps", 150, "-o", "a.limn")
    limn.run("render", "a.limn", "--scale", 3, "-o", "b.npy")
    assert psnr(np.load(limn.folder / "b.npy")[1::3, 1::3], maps) > 35
    limn.run("apply", "a.npy", "--axes", "yxc", "--operator", "blur:sigma=1", "-o", "soft.npy")
    limn.run("fit", "soft.npy", "--axes", "yxc", "--operator", "blur:sigma=1", "--render", "c.npy")
    assert (
        psnr(np.load(limn.folder / "c.npy"), maps)
        > psnr(np.load(limn.folder / "soft.npy"), maps) + 3
    )
    limn.run("export", "a.limn", "-o", "a.npz")
    assert np.load(limn.folder / "a.npz")["colors"].any(0).tolist() == [True] * 6
    for command in [
        "export a.limn -o a.ply",
        "fit a.limn -o a.lmz",
        "fit a.limn --set model.kernel=gabor",
    ]:
        assert "at most 4 channels" in limn.run(*command.split(), status=2).stderr


@pytest.mark.parametrize(
    ("name", "operator"),
    [("cone", "conebeam:source_distance=60,detector_distance=30,"), ("parallel3d", "radon:")],
)
def test_projections_agree_with_astras(limn, name, operator):
    reference = np.load(shared("reference/cone-beam.npz"))
    np.savetxt(limn.folder / "angles.txt", reference["degrees"])
    operator += "angles_file=angles.txt,detectors=40,rows=26,spacing=1.25,row_spacing=1.1"
    found = project(limn, reference["volume"][:, ::-1], operator)
    expected = reference[name].transpose(1, 0, 2)
    assert np.linalg.norm(found - expected) < 1e-3 * np.linalg.norm(expected)


@pytest.mark.parametrize("arc", [180, 360])
def test_a_scanners_file_needs_only_its_axis_found(limn, arc):
    h5py = pytest.importorskip("h5py")
    truth = phantom()
    degrees = np.linspace(0, arc, 40, endpoint=False)
    sums = project(limn, truth, f"radon:angles=40,arc={arc},detectors=32,center=17.3")
    rng = np.random.default_rng(1)
    dark, flat = rng.uniform(90, 110, (1, 6, 32)), rng.uniform(2e4, 4e4, (1, 6, 32))
    with h5py.File(limn.folder / "a.h5", "w") as file:
        counts = np.round(dark + (flat - dark) * np.exp(-sums)).astype(np.uint16)
        file.create_dataset("exchange/data", data=counts, compression="gzip")
        file["exchange/data_white"] = np.repeat(flat, 3, 0)
        file["exchange/data_dark"] = dark
        file["exchange/theta"] = degrees
    limn.run("fit", "a.h5", "--render", "a.npy", "-o", "a.limn")
    assert axis_of(limn, "a.limn") == pytest.approx(17.3, abs=0.25)
    assert psnr(np.load(limn.folder / "a.npy"), truth) > 30


def save_scan(path, sums, degrees=None):
    with pytest.importorskip("h5py").File(path, "w") as file:
        file["exchange/data"] = 1e4 * np.exp(-sums)
        file["exchange/data_white"] = np.full_like(sums[:1], 1e4)
        if degrees is not None:
            file["exchange/theta"] = degrees


def test_an_angle_that_is_not_finite_is_refused(limn):
    save_scan(limn.folder / "a.h5", np.ones((3, 2, 8)), [0, np.nan, 120])
    assert "mend exchange/theta" in limn.run("fit", "a.h5", "-o", "a.limn", status=1).stderr


def test_a_checkpoint_gives_a_scanners_angles_to_another_operator(limn):
    truth = phantom()
    sums = project(limn, truth, "radon:angles=41,arc=360,detectors=32")
    save_scan(limn.folder / "a.h5", sums, np.linspace(0, 360, 41, endpoint=False))
    limn.run("fit", "a.h5", "--steps", 2, "-o", "a.limn")
    limn.run("fit", "a.limn", "--operator", "radon", "--steps", 50, "--render", "a.npy")
    assert psnr(np.load(limn.folder / "a.npy"), truth) > 30


@pytest.mark.parametrize("spec", ["radon:size=32", f"{CONE},size=32,slices=6,rows=6"])
def test_a_scanners_file_without_angles_takes_the_operators_arc(limn, spec):
    truth = phantom()
    save_scan(limn.folder / "a.h5", project(limn, truth, f"{spec},angles=41,detectors=32"))
    limn.run("fit", "a.h5", "--operator", spec, "--render", "a.npy")
    assert psnr(np.load(limn.folder / "a.npy"), truth) > 30


def test_automatic_steps_follow_the_solver(limn):
    project(limn, phantom(2, 16), "radon:angles=8,detectors=16")
    flags = ("scan.npy", *ZYX, "--operator", "radon")
    assert limn.json("fit", *flags, "-o", "voxels.limn")["steps"] == 32
    small = ("--set", "network.n_neurons=16", "--set", "model.batch_size=256")
    assert limn.json("fit", *flags, "--model", "field", *small, "-o", "field.limn")["steps"] == 16
    assert limn.json("fit", "field.limn", "--model", "pixels", "-o", "a.limn")["steps"] == 1000
    assert (
        limn.json("fit", "voxels.limn", "--model", "field", *small, "-o", "b.limn")["steps"] == 16
    )


@pytest.mark.parametrize("options", [{"imagej": True}, {}])
def test_a_stack_that_lists_only_its_first_page_is_not_taken_for_whole(limn, options):
    tifffile = pytest.importorskip("tifffile")
    tifffile.imwrite(limn.folder / "a.tif", VOLUME, truncate=True, **options)
    assert "lists only the first" in limn.run("info", "a.tif").stderr
    assert "save it as" in limn.run("fit", "a.tif", *ZYX, "--steps", 1, status=1).stderr


def test_a_field_of_many_channels_is_packed_even_if_it_has_learnt_nothing(limn):
    maps = np.random.default_rng(0).random((16, 16, 9), np.float32)
    np.save(limn.folder / "a.npy", maps)
    flags = ("--axes", "yxc", "--steps", 5, "--model", "field", "-o", "a.lmz")
    assert "worse than a flat colour;" in limn.run("fit", "a.npy", *flags).stderr
    assert limn.json("render", "a.lmz", "-o", "b.npy")["channels"] == 9


def test_only_a_file_of_floats_is_said_to_overshoot(limn):
    Image.fromarray(255 * (np.indices((32, 32))[0] // 4 % 2).astype(np.uint8)).save(
        limn.folder / "a.png"
    )
    limn.run("fit", "a.png", "--steps", 100, "-o", "a.limn")
    assert "overshoots" in limn.run("render", "a.limn", "-o", "a.npy").stderr
    assert "overshoots" not in limn.run("render", "a.limn", "-o", "a.nrrd").stderr


def test_flat_and_dark_fields_come_from_files(limn):
    truth = phantom()
    sums = project(limn, truth, "radon:angles=30,detectors=32")
    rng = np.random.default_rng(2)
    dark, flat = rng.uniform(90, 900, (6, 32)), rng.uniform(2e4, 4e4, (6, 32))
    for name, array in [
        ("dark", dark),
        ("flat", flat),
        ("a", dark + (flat - dark) * np.exp(-sums)),
    ]:
        np.save(limn.folder / f"{name}.npy", array.astype(np.float32))
    operator = "radon:size=32+beer_lambert:flat=flat.npy,dark=dark.npy"
    limn.run("fit", "a.npy", *ZYX, "--operator", operator, "--render", "b.npy")
    assert psnr(np.load(limn.folder / "b.npy"), truth) > 33


def test_rings_are_suppressed(limn):
    truth = phantom(2, 64)
    sums = project(limn, truth, "radon:angles=90,detectors=64")
    sums[:, :, [25, 36, 41]] += 0.15
    np.save(limn.folder / "a.npy", sums)
    scores = [
        limn.json(
            "fit", "a.npy", *ZYX, "--operator", f"radon:size=64{more}", "--reference", "truth.npy"
        )["reference_psnr"]
        for more in ("", ",rings=3")
    ]
    assert scores[1] > scores[0] + 3


def test_rings_are_suppressed_under_a_curve_and_refused_under_a_mask(limn):
    sums = project(limn, phantom(2, 64), "radon:angles=90,detectors=64")
    sums[:, :, [25, 36, 41]] += 0.15
    np.save(limn.folder / "a.npy", np.exp(-sums))
    flags = ("fit", "a.npy", *ZYX, "--reference", "truth.npy", "--operator")
    plain, mended = (
        limn.json(*flags, f"radon:size=64{more}+beer_lambert:intensity=1")["reference_psnr"]
        for more in ("", ",rings=3")
    )
    assert mended > plain + 3
    assert "leave out rings" in limn.run(*flags, "radon:rings=3+mask:keep=0.9", status=2).stderr


def test_the_tooths_axis_is_found(limn):
    limn.run("fit", shared("data/ct/tooth.h5"), "--steps", 1, "-o", "a.limn")
    assert axis_of(limn, "a.limn") == pytest.approx(296, abs=0.5)


def test_slabs_give_the_whole_volume(limn):
    truth = phantom(9)
    project(limn, truth, "radon:angles=12,detectors=32")
    flags = ("fit", "scan.npy", *ZYX, "--operator", "radon:size=32")
    limn.run(*flags, "--render", "whole.npy")
    assert limn.json(*flags, "--slab", 4, "--render", "slabs.npy")["slabs"] == 3
    whole, slabs = (np.load(limn.folder / name) for name in ("whole.npy", "slabs.npy"))
    assert psnr(slabs, truth) > psnr(whole, truth) - 0.5 > 30


@pytest.mark.parametrize(
    ("flags", "status", "parts"),
    [
        (f"--operator {CONE},angles=9", 1, ["9", "5"]),
        (f"--operator {CONE},rows=12", 1, ["12", "6"]),
        (f"--operator {CONE} --slab 2 --render b.npy", 2, ["parallel beam"]),
        ("--operator conebeam", 2, ["source_distance"]),
        ("--operator radon --set optimizer.symmetry=2", 2, ["symmetry", "from 0 to 1"]),
        ("--model splats", 2, ["field or pixels"]),
        ("--operator fanbeam", 2, ["conebeam"]),
        ("--render b.png", 1, [".nrrd"]),
    ],
)
def test_what_does_not_suit_a_volume_is_refused(limn, flags, status, parts):
    np.save(limn.folder / "a.npy", FLOATS)
    errors = limn.run("fit", "a.npy", *ZYX, *flags.split(), status=status).stderr
    assert all(part in errors.splitlines()[-1] for part in parts), errors


def test_a_volume_too_large_for_memory_is_refused_at_once(limn):
    np.save(limn.folder / "a.npy", FLOATS)
    flags = ("--operator", f"{CONE},size=1200,slices=1200", "--device", "cpu")
    errors = limn.run_limited("AS", 4 << 30, "fit", "a.npy", *ZYX, *flags).stderr
    assert "slices" in errors.splitlines()[-1]
