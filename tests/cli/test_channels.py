"""What the channels of a file mean: colour, alpha, complex numbers or data."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

DATA = Path(__file__).resolve().parents[1] / "data"


def two_stains():
    """The first channel is brightest where the second is zero, which alpha would hide."""
    values = np.zeros((16, 24, 2), np.float32)
    values[:, :12] = 0.9, 0
    values[:, 12:] = 0.1, 0.8
    return values


def fitted(limn, name, *flags):
    result = limn.run("fit", name, "--steps", 150, "--render", "out.npy", "-o", "a.limn", *flags)
    return np.load(limn.folder / "out.npy"), result.stderr


@pytest.mark.parametrize("model", ["splats", "field", "pixels"])
def test_an_array_of_two_channels_is_data(limn, model):
    np.save(limn.folder / "a.npy", two_stains())
    picture, notes = fitted(limn, "a.npy", "--model", model)
    assert picture[8, 4] == pytest.approx([0.9, 0], abs=0.03)
    assert "train.alpha=last" in notes


def test_a_complex_array_keeps_its_real_part(limn):
    np.save(limn.folder / "a.npy", two_stains() @ [1, 1j])
    assert limn.json("info", "a.npy")["channel_kind"] == "complex"
    assert fitted(limn, "a.npy")[0][8, 4] == pytest.approx([0.9, 0], abs=0.03)


@pytest.mark.parametrize(
    ("kind", "values"), [("data", two_stains()), ("complex", two_stains() @ [1, 1j])]
)
def test_the_meaning_survives_limns_own_files(limn, kind, values):
    np.save(limn.folder / "a.npy", values)
    fitted(limn, "a.npy")
    limn.run("export", "a.limn", "-o", "a.lmz")
    limn.run("render", "a.lmz", "-o", "a.exr")
    limn.run("render", "a.limn", "-o", "a.tif")
    kinds = [
        limn.json("info", f"a.{suffix}")["channel_kind"] for suffix in ("limn", "lmz", "exr", "tif")
    ]
    assert kinds == [kind, kind, kind, "data"]
    for name in ("a.exr", "a.tif"):
        assert limn.pixels(name)[8, 4] == pytest.approx([0.9, 0], abs=0.05)
    assert (
        "marks the last channel as transparency"
        in limn.run("render", "a.limn", "-o", "a.png").stderr
    )


def test_the_user_can_overrule_the_file(limn):
    Image.fromarray((255 * two_stains()).astype(np.uint8), "LA").save(limn.folder / "a.png")
    np.save(limn.folder / "a.npy", two_stains())
    # Under alpha, the hidden 0.9 gives way to the visible colour beside it.
    for name, alpha, first in [
        ("a.png", "channel", 0.1),
        ("a.png", "none", 0.9),
        ("a.npy", "last", 0.1),
    ]:
        picture, _ = fitted(limn, name, "--set", f"train.alpha={alpha}")
        assert picture[8, 4, 0] == pytest.approx(first, abs=0.03)
    assert fitted(limn, "a.npy", "--set", "train.alpha=mask")[0].size == 16 * 24


def test_an_array_like_pillows_rgba_is_taken_for_alpha_with_a_note(limn):
    np.save(limn.folder / "a.npy", np.full((8, 8, 4), 200, np.uint8))
    result = limn.run("fit", "a.npy", "--model", "triangles", "--steps", 2)
    assert "train.alpha=none" in result.stderr


def test_triangles_take_an_array_for_alpha_and_refuse_declared_data(limn):
    np.save(limn.folder / "a.npy", two_stains())
    fitted(limn, "a.npy")
    limn.run("render", "a.limn", "-o", "a.tif")
    flags = ("--model", "triangles", "--steps", 2)
    assert "taking its last channel as alpha" in limn.run("fit", "a.npy", *flags).stderr
    assert "choose another model" in limn.run("fit", "a.tif", *flags, status=2).stderr
    limn.run("fit", "a.tif", *flags, "--set", "train.alpha=last")


@pytest.mark.parametrize("suffix", ["png", "webp"])
def test_a_format_for_colour_keeps_all_four_channels_of_data(limn, suffix):
    np.save(limn.folder / "a.npy", np.full((8, 8, 4), [0.2, 0.4, 0.6, 0.8], np.float32))
    limn.run("fit", "a.npy", "--model", "pixels", "--steps", 1, "--render", f"a.{suffix}")
    saved = np.asarray(Image.open(limn.folder / f"a.{suffix}"))
    assert saved[0, 0].tolist() == [51, 102, 153, 204]


def test_compare_counts_data_where_the_last_channel_is_zero(limn):
    changed = two_stains()
    changed[:, :12, 0] -= 0.2
    np.save(limn.folder / "a.npy", two_stains())
    np.save(limn.folder / "b.npy", changed)
    assert limn.json("compare", "a.npy", "b.npy")["psnr"] == pytest.approx(20, abs=1e-3)


@pytest.mark.parametrize("name", ["format-2.limn", "format-2.lmz"])
def test_a_file_of_format_2_opens_whole(limn, name):
    assert limn.json("info", DATA / name)["channel_kind"] == "complex"
    limn.run("render", DATA / name, "-o", "out.npy")
    assert np.load(limn.folder / "out.npy")[8, [4, 20]].ravel() == pytest.approx(
        [0.9, 0, 0.1, 0.8], abs=0.05
    )


def test_a_picture_of_colour_is_still_saved_in_format_1(limn, photo):
    limn.run("fit", photo, "--model", "triangles", "--steps", 2, "-o", "a.limn")
    limn.run("export", "a.limn", "-o", "a.lmz")
    assert (limn.folder / "a.limn").read_bytes()[8] == (limn.folder / "a.lmz").read_bytes()[4] == 1


def test_deep_data_do_not_overshoot_black_and_a_photograph_says_that_it_does(limn):
    dots = np.zeros((24, 24))
    dots[4::8, 4::8] = dots[16:] = 1
    Image.fromarray((65535 * dots).astype(np.uint16)).save(limn.folder / "a.png")
    assert fitted(limn, "a.png")[0] == pytest.approx(dots, abs=0.05)
    Image.fromarray((255 * dots).astype(np.uint8)).save(limn.folder / "a.png")
    picture, notes = fitted(limn, "a.png")
    assert picture.clip(0, 1) == pytest.approx(dots, abs=0.05)
    assert "overshoots black or white" in notes
