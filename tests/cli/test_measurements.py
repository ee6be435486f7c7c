"""Measurements, masks, kernels and lists of angles, as people save them."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

Y, X = np.mgrid[-1:1:40j, -1:1:40j]
PHANTOM = ndimage.gaussian_filter(
    0.6 * (np.hypot(X, 1.2 * Y) < 0.8) + 0.4 * (np.hypot(X - 0.3, Y - 0.2) < 0.2), 0.7
).astype(np.float32)


def psnr(picture, truth=PHANTOM):
    return 10 * np.log10(truth.max() ** 2 / np.mean((picture - truth) ** 2))


def applied(limn, array, spec, *flags):
    np.save(limn.folder / "in.npy", array)
    limn.run("apply", "in.npy", "--operator", spec, "-o", "out.npy", *flags)
    return np.load(limn.folder / "out.npy")


def recovered(limn, measurement, spec, *flags):
    """Fits an array or a file, and returns the picture and the notes."""
    if not isinstance(measurement, str):
        np.save(limn.folder / "in.npy", measurement)
        measurement = "in.npy"
    flags = ("--steps", 200, "--set", "train.deterministic=true", "--render", "out.npy", *flags)
    notes = limn.run("fit", measurement, "--operator", spec, *flags).stderr
    return np.load(limn.folder / "out.npy"), notes


@pytest.fixture
def sinogram(limn):
    return applied(limn, PHANTOM, "radon:angles=50,detectors=40")


@pytest.mark.parametrize(
    "text",
    [
        "0\t0\n1\t22.5\n2\t90\n3\t135\n",
        "1, 0\r\n2, 22.5\r\n3, 90\r\n4, 135\r\n",
        "0,22.5,90,135,\n",
        '\ufeff"angle"\n"0"\n"22.5"\n"90"\n"135"\n',
        ",theta\n0,0.0\n1,22.5\n2,90.0\n3,135.0\n",
        "time;Angle (deg)\n7;0\n8;22,5\n3;90\n2;135\n",
        "[  0.   22.5\n  90.  135. ]\n",
        "angle [rad]\n0\n0.39269908\n1.57079633\n2.35619449\n",
    ],
)
def test_a_list_of_angles_may_take_many_forms(limn, text):
    (limn.folder / "plain.txt").write_text("0\n22.5\n90\n135\n")
    (limn.folder / "other.csv").write_bytes(text.encode())
    expected = applied(limn, PHANTOM, "radon:angles_file=plain.txt")
    assert applied(limn, PHANTOM, "radon:angles_file=other.csv") == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0\n#DIV/0!\n90\n", "line 2"),
        ("0 7\n45 3\n90 5\n", "has 2 columns"),
        ("0,0\n22,5\n45,0\n", "decimal comma"),
        ("angle\n", "no angles"),
        ("view,angle\n1,\n2,\n", "nothing under 'angle'"),
    ],
)
def test_an_unclear_list_of_angles_is_refused(limn, photo, text, cause):
    (limn.folder / "a.txt").write_text(text)
    command = ("apply", photo, "--operator", "radon:angles_file=a.txt", "-o", "out.npy")
    assert cause in limn.run(*command, status=1).stderr


def test_radians_are_noticed_and_can_be_declared(limn, sinogram):
    np.savetxt(limn.folder / "theta.txt", np.arange(50) * np.pi / 50)
    assert "angle_unit=radians" in recovered(limn, sinogram, "radon:angles_file=theta.txt")[1]
    picture, notes = recovered(limn, sinogram, "radon:angles_file=theta.txt,angle_unit=radians")
    assert psnr(picture) > 35
    assert "warning" not in notes


def test_a_transposed_sinogram_is_noticed_and_a_singleton_axis_ignored(limn, sinogram):
    expected, _ = recovered(limn, sinogram, "radon")
    assert "looks transposed" in recovered(limn, sinogram.T, "radon")[1]
    assert (recovered(limn, sinogram.T, "radon", "--axes", "xy")[0] == expected).all()
    assert (recovered(limn, sinogram[:, None], "radon")[0] == expected).all()


@pytest.mark.parametrize("dead", [np.nan, 0])
def test_dead_bins_are_left_out(limn, sinogram, dead):
    sinogram[:, 14] = dead
    sinogram[20, 25] = np.inf
    assert psnr(recovered(limn, sinogram, "radon")[0]) > 33
    assert psnr(applied(limn, sinogram, "radon", "--fbp")) > 25


@pytest.mark.parametrize("spec", ["blur:sigma=1", "downsample:factor=2"])
def test_nan_is_left_out_of_any_measurement(limn, spec):
    measured = applied(limn, PHANTOM, spec)
    measured[10, 8:11] = np.nan
    assert psnr(recovered(limn, measured, spec)[0]) > 33


def test_counts_in_a_16_bit_file_keep_their_values(limn, sinogram):
    counts = np.rint(20000 * np.exp(-0.1 * sinogram)).astype(np.uint16)
    Image.fromarray(counts).save(limn.folder / "a.tif")
    spec = "radon+beer_lambert:intensity=20000"
    assert psnr(10 * recovered(limn, "a.tif", spec)[0]) > 35
    limn.run("apply", "a.tif", "--operator", spec, "--fbp", "-o", "out.npy")
    assert psnr(10 * np.load(limn.folder / "out.npy")) > 28
    assert "intensity" in recovered(limn, counts, "radon+beer_lambert")[1]
    assert "beer_lambert" in recovered(limn, counts, "radon")[1]


@pytest.mark.parametrize("model", ["splats", "pixels"])
@pytest.mark.parametrize(("dose", "density"), [(10000, 0.4), (100, 0.1), (20000, 0.05)])
def test_counts_reconstruct_as_well_as_their_logarithm(limn, sinogram, model, dose, density):
    counts = np.random.default_rng(1).poisson(dose * np.exp(-density * sinogram))

    def score(measurement, spec):
        # A change in the last bit of the data moves one fit of splats by up to half a decibel.
        flags = [
            ("--model", model, "--seed", seed) for seed in range(4 if model == "splats" else 1)
        ]
        return np.mean([psnr(recovered(limn, measurement, spec, *f)[0] / density) for f in flags])

    raw = score(counts.astype("f4"), f"radon+beer_lambert:intensity={dose}")
    assert raw > max(score(np.log(dose / counts.clip(0.5)), "radon") - 0.5, 18)


@pytest.mark.parametrize(
    "spec",
    [
        "radon:angles=120,arc=360,detectors=28,center=5,size=40",
        "fanbeam:angles=120,arc=230,source_distance=60,detector_distance=0,detectors=56,size=40",
    ],
)
def test_back_projection_weighs_offset_and_short_scans(limn, spec):
    picture = applied(limn, applied(limn, PHANTOM, spec), spec, "--fbp")
    assert psnr(picture) > 30


def spectrum_of(picture):
    return np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(picture), norm="ortho")).astype("c8")


@pytest.mark.parametrize("phase", [0, 2 * X + Y**2])
def test_k_space_gives_its_own_mask_and_phase(limn, phase):
    spectrum = spectrum_of(PHANTOM * np.exp(1j * phase))
    picture, notes = recovered(limn, spectrum, "fourier")
    assert psnr(picture) > 38
    assert ("with a phase" in notes) == np.any(phase)
    spectrum[1:14:2] = spectrum[27::2] = 0
    picture, notes = recovered(limn, spectrum, "fourier")
    assert psnr(picture) > 35
    assert "35% of the k-space that is zero" in notes


def test_a_mask_works_however_it_was_saved(limn):
    keep = abs(X + 0.3 * Y) > 0.08
    scratched = np.where(keep, PHANTOM, 1)
    white = (255 * keep).astype(np.uint8)
    Image.fromarray(white).save(limn.folder / "clean.png")
    expected, _ = recovered(limn, scratched, "mask:file=clean.png")
    assert psnr(expected) > 30
    for name, mask in [("a.jpg", white), ("a.png", white // 255), ("a.tif", keep.astype("u2"))]:
        Image.fromarray(mask).save(limn.folder / name)
        assert (recovered(limn, scratched, f"mask:file={name}")[0] == expected).all()
    Image.fromarray(ndimage.gaussian_filter(white, 0.8)).save(limn.folder / "soft.png")
    picture, notes = recovered(limn, scratched, "mask:file=soft.png")
    assert psnr(picture) > 27
    assert "soft=factor" in notes
    Image.fromarray(255 - white).save(limn.folder / "holes.png")
    assert "invert it" in recovered(limn, scratched, "mask:file=holes.png")[1]


def test_each_colour_may_have_its_own_kernel(limn):
    random = np.random.default_rng(3)
    picture, kernel = random.random((12, 9, 3)), random.random((5, 7, 3))
    np.save(limn.folder / "psf.npy", kernel)
    kernel /= kernel.sum((0, 1))
    expected = np.dstack([ndimage.convolve(picture[..., c], kernel[..., c]) for c in range(3)])
    assert applied(limn, picture, "blur:file=psf.npy") == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("operator", ["mask", "fourier"])
@pytest.mark.parametrize("kind", ["complex", "labels"])
def test_a_mask_may_be_an_array_of_complex_numbers_or_of_labels(limn, operator, kind):
    labels = np.random.default_rng(0).integers(0, 3, PHANTOM.shape, np.uint8)
    np.save(limn.folder / "plain.npy", (labels > 0).astype(np.float32))
    np.save(
        limn.folder / "a.npy", labels if kind == "labels" else (labels > 0).astype(np.complex64)
    )
    found, expected = (
        applied(limn, PHANTOM, f"{operator}:file={name}.npy") for name in ("a", "plain")
    )
    np.testing.assert_array_equal(found, expected)


def test_a_mask_with_channels_of_data_is_refused(limn):
    np.save(limn.folder / "in.npy", PHANTOM)
    np.save(limn.folder / "a.npy", np.dstack([PHANTOM > 0] * 5).astype(np.float32))
    limn.run("apply", "a.npy", "--axes", "yxc", "--operator", "identity", "-o", "a.nrrd")
    failed = limn.run("apply", "in.npy", "--operator", "mask:file=a.nrrd", "-o", "b.npy", status=1)
    assert "save the one to use alone" in failed.stderr


@pytest.mark.parametrize("array", [1j * PHANTOM, np.dstack([PHANTOM] * 5)], ids=["complex", "data"])
def test_channels_that_are_no_colours_are_not_made_grey(limn, array):
    np.save(limn.folder / "a.npy", array)
    flags = ("--axes", "yxc"[: array.ndim], "--operator", "fourier", "-o", "b.npy")
    assert "save one of them" in limn.run("apply", "a.npy", *flags, status=1).stderr


@pytest.mark.parametrize(("more", "warns"), [("", True), (":source_distance=90", False)])
def test_a_sinogram_does_not_say_where_a_fans_source_was(limn, more, warns):
    np.save(limn.folder / "a.npy", applied(limn, PHANTOM, "fanbeam" + more))
    notes = limn.run(
        "apply", "a.npy", "--operator", "fanbeam" + more, "--fbp", "-o", "b.npy"
    ).stderr
    assert ("give source_distance" in notes) == warns
