"""What a file's numbers mean: its axes, its layers, its units and its colour space."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

PLANES = np.random.default_rng(1).random((3, 10, 14), np.float32)
PICTURE = np.moveaxis(PLANES, 0, 2)


@pytest.fixture
def tifffile():
    return pytest.importorskip("tifffile")


def write_exr(path, channels, chromaticities=None):
    """Writes 6x4 pixels as uncompressed floats. Each channel is a number or a row."""
    names = sorted(channels)
    listing = b"".join(name.encode() + struct.pack("<xi4xii", 2, 1, 1) for name in names)
    window = struct.pack("<4i", 0, 0, 5, 3)
    attributes = {
        "channels chlist": listing + b"\0",
        "compression compression": b"\0",
        "dataWindow box2i": window,
        "displayWindow box2i": window,
        "lineOrder lineOrder": b"\0",
        "pixelAspectRatio float": struct.pack("<f", 1),
        "screenWindowCenter v2f": bytes(8),
        "screenWindowWidth float": struct.pack("<f", 1),
    }
    if chromaticities:
        attributes["chromaticities chromaticities"] = struct.pack("<8f", *chromaticities)
    header = b"v/1\1\2\0\0\0"
    for key, body in attributes.items():
        header += key.replace(" ", "\0").encode() + struct.pack("<xi", len(body)) + body
    row = np.array([np.broadcast_to(channels[name], 6) for name in names], "<f4").tobytes()
    offsets = len(header) + 33 + (8 + len(row)) * np.arange(4, dtype="<i8")
    rows = b"".join(struct.pack("<ii", y, len(row)) + row for y in range(4))
    path.write_bytes(header + b"\0" + offsets.tobytes() + rows)


def redrawn(limn, name, output, *flags):
    """Copies a picture through the pixels model, and returns the notes."""
    flags = ("--model", "pixels", "--steps", 1, "--set", "optimizer.learning_rate=1e-7", *flags)
    return limn.run("fit", name, *flags, "--render", output).stderr


@pytest.mark.parametrize(
    ("array", "flags", "expected"),
    [
        (PLANES, (), PICTURE),
        (PLANES[None], (), PICTURE),
        (PICTURE[None], (), PICTURE),
        (np.asfortranarray(PLANES), (), PICTURE),
        (PLANES[None, :1], (), PICTURE[..., :1]),
        (PLANES[0][:, None], (), PICTURE[..., :1]),
        (PLANES[0].T, ("--axes", "xy"), PICTURE[..., :1]),
    ],
)
def test_an_array_is_read_along_its_axes(limn, array, flags, expected):
    np.save(limn.folder / "a.npy", array)
    np.testing.assert_array_equal(limn.pixels("a.npy", *flags), expected)


def test_a_guess_at_the_axes_is_stated_and_a_cube_is_refused(limn):
    np.save(limn.folder / "a.npy", PLANES)
    assert "--axes zyx" in limn.run("info", "a.npy").stderr
    np.save(limn.folder / "a.npy", np.zeros((32, 32, 9)))
    assert "--axes yxz" in limn.run("fit", "a.npy", status=1).stderr
    assert "no order of axes" in limn.run("fit", "a.npy", "--axes", "hwc", status=2).stderr


@pytest.mark.parametrize("style", [{"imagej": True}, {"ome": True}, {}])
def test_a_tiffs_description_says_whether_pages_are_channels(limn, tifffile, style):
    for axes, expected in [("CYX", PICTURE), ("ZYX", PICTURE[..., :1])]:
        options = {"photometric": "minisblack", "metadata": {"axes": axes}, **style}
        tifffile.imwrite(limn.folder / "a.tif", PLANES, **options)
        np.testing.assert_array_equal(limn.pixels("a.tif"), expected)


@pytest.mark.parametrize("subfiletype", [0, 1])
def test_a_thumbnail_is_passed_over(limn, tifffile, subfiletype):
    with tifffile.TiffWriter(limn.folder / "a.tif") as file:
        file.write(PLANES[0, :3, :4], subfiletype=subfiletype)
        file.write(PLANES[1])
    np.testing.assert_array_equal(limn.pixels("a.tif")[..., 0], PLANES[1])


@pytest.mark.parametrize(
    ("extra", "kind"), [("unspecified", "data"), ("unassalpha", "color_alpha")]
)
def test_a_tiffs_extra_sample_is_alpha_only_if_it_says_so(limn, tifffile, extra, kind):
    options = {"photometric": "minisblack", "planarconfig": "contig", "extrasamples": [extra]}
    tifffile.imwrite(limn.folder / "a.tif", PICTURE[..., :2], **options)
    assert limn.json("info", "a.tif")["channel_kind"] == kind


@pytest.mark.parametrize(("kind", "hole"), [("f4", np.finfo("f4").min), ("i2", -9999)])
def test_no_data_values_are_left_out(limn, tifffile, kind, hole):
    heights = (200 + 25 * np.add.outer(np.arange(8), np.arange(9))).astype(kind)
    heights[3, 4] = hole
    tifffile.imwrite(limn.folder / "a.tif", heights, extratags=[(42113, "s", 0, str(hole))])
    assert "left out" in redrawn(limn, "a.tif", "out.npy")
    heights[3, 4] = 375
    np.testing.assert_allclose(np.load(limn.folder / "out.npy"), heights, atol=15)


def test_tiffs_of_16_bits_in_cmyk_or_with_a_palette_become_rgb(limn, tifffile):
    codes = (65535 * PICTURE).astype("u2")
    inks = np.dstack([65535 - codes, np.zeros_like(codes[..., 0])])
    tifffile.imwrite(limn.folder / "a.tif", inks, photometric="separated")
    np.testing.assert_array_equal(limn.pixels("a.tif"), codes)
    palette = np.random.default_rng(2).integers(0, 65536, (3, 65536), "u2")
    tifffile.imwrite(limn.folder / "a.tif", codes[..., 0], photometric="palette", colormap=palette)
    np.testing.assert_array_equal(limn.pixels("a.tif"), palette.T[codes[..., 0]])


@pytest.mark.parametrize("names", ["r g b", ".R .G .B", "red green blue", "N.X N.Y N.Z"])
def test_exr_channels_are_known_by_any_spelling(limn, names):
    write_exr(limn.folder / "a.exr", dict(zip(names.split(), [1, 0.25, 0.125], strict=True)))
    assert limn.pixels("a.exr")[0, 0].tolist() == [1, 0.25, 0.125]


def test_the_beauty_layer_is_taken_and_the_others_are_named(limn):
    layers = {"AO": 0.5, "Combined": 2}
    write_exr(limn.folder / "a.exr", {f"View.{n}.{c}": v for n, v in layers.items() for c in "RGB"})
    assert limn.pixels("a.exr")[0, 0, 0] == 2
    assert limn.pixels("a.exr", "--layer", "AO")[0, 0, 0] == 0.5
    assert "View.AO" in limn.run("info", "a.exr").stderr
    assert "View.Combined" in limn.run("info", "a.exr", "--layer", "Z", status=1).stderr


def test_light_under_zero_alpha_is_kept_in_every_file(limn):
    alpha = np.repeat([1, 0], 3)
    write_exr(limn.folder / "a.exr", {"R": 3, "G": 1, "B": 0, "A": alpha})
    redrawn(limn, "a.exr", "b.exr", "-o", "a.limn")
    limn.run("export", "a.limn", "-o", "a.lmz")
    limn.run("render", "a.lmz", "-o", "c.exr")
    for name in ("b.exr", "c.exr"):
        assert limn.pixels(name)[0, 5] == pytest.approx([3, 1, 0, 0], abs=0.03)
    write_exr(limn.folder / "d.exr", {"R": 3 * alpha, "G": alpha, "B": 0, "A": alpha})
    assert limn.json("compare", "a.exr", "d.exr")["psnr"] < 0


def test_exr_chromaticities_are_converted(limn):
    rec2020 = (0.708, 0.292, 0.170, 0.797, 0.131, 0.046, 0.3127, 0.3290)
    # These are the coordinates of sRGB's red, from ITU-R BT.2087.
    write_exr(
        limn.folder / "a.exr", {"R": 0.6274, "G": 0.0691, "B": 0.0164}, chromaticities=rec2020
    )
    assert limn.pixels("a.exr")[0, 0] == pytest.approx([1, 0, 0], abs=2e-3)


def write_png(path, color, name, body):
    Image.new("RGB", (4, 4), color).save(path)
    raw = path.read_bytes()
    chunk = struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
    path.write_bytes(raw[:33] + chunk + raw[33:])


P3 = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)


@pytest.mark.parametrize(
    ("name", "body", "color", "in_srgb"),
    [
        (b"gAMA", struct.pack(">I", 100000), (55, 55, 55), (128, 128, 128)),
        (b"cHRM", P3, (200, 100, 50), (215, 93, 31)),
        (b"cICP", bytes([12, 13, 0, 1]), (200, 100, 50), (215, 93, 31)),
    ],
)
def test_a_pngs_colour_chunks_become_a_profile(limn, name, body, color, in_srgb):
    write_png(limn.folder / "a.png", color, name, body)
    redrawn(limn, "a.png", "b.png")
    out = Image.open(limn.folder / "b.png")
    profile = io.BytesIO(out.info["icc_profile"])
    shown = ImageCms.profileToProfile(out, profile, ImageCms.createProfile("sRGB"))
    np.testing.assert_allclose(shown.getpixel((0, 0)), in_srgb, atol=2)


def test_a_png_in_pq_becomes_linear_light(limn):
    write_png(limn.folder / "a.png", (255, 255, 255), b"cICP", bytes([9, 16, 0, 1]))
    assert limn.pixels("a.png")[0, 0] == pytest.approx([10000 / 203] * 3, rel=2e-3)
