import io
import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch
from PIL import Image

import limn


def psnr(a, b):
    return -10 * np.log10(np.mean((a - b) ** 2))


@pytest.mark.parametrize("model", ["splats", "field", "triangles", "pixels"])
def test_a_fit_draws_saves_and_pickles(pixels, tmp_path, device, model):
    seen = []
    fit = limn.fit(pixels, model, steps=150, device=device.type, callback=seen.append)
    assert (fit.model, fit.shape, fit.steps, seen[-1].step) == (model, pixels.shape, 150, 150)
    assert fit.psnr > 25
    drawn = np.rint(fit.render().clip(0, 1) * 255) / 255
    assert min(fit.psnr, 99) == pytest.approx(min(psnr(drawn + 1e-9, pixels / 255), 99), abs=0.02)
    fit.save(tmp_path / "a.limn")
    for again in (limn.load(tmp_path / "a.limn"), pickle.loads(pickle.dumps(fit))):
        np.testing.assert_allclose(again.render(), fit.render(), atol=5e-3)


def test_an_array_fits_as_its_file_does_on_the_command_line(photo, pixels, build, tmp_path):
    flags = ["--steps", "20", "--seed", "4", "--set", "model.count=70", "--device", "cpu"]
    subprocess.run(
        [build / "bin/limn", "fit", photo, "-o", tmp_path / "a.limn", *flags], check=True
    )
    expected = limn.load(tmp_path / "a.limn", "cpu").arrays()["coords"]
    for image in (pixels, np.asfortranarray(pixels), photo):
        fit = limn.fit(image, steps=20, seed=4, config={"model": {"count": 70}}, device="cpu")
        np.testing.assert_array_equal(fit.arrays()["coords"], expected)
    assert limn.fit(tmp_path / "a.limn", steps=5).steps == 25


def test_channels_may_come_first(pixels):
    expected = limn.fit(pixels, steps=5, device="cpu").render()
    planes = np.moveaxis(pixels, 2, 0)
    with pytest.warns(UserWarning, match="3 channels ahead"):
        np.testing.assert_array_equal(limn.fit(planes, steps=5, device="cpu").render(), expected)
    named = limn.fit(planes.T, axes="xyc", steps=5, device="cpu")
    np.testing.assert_array_equal(named.render(), expected)


def test_what_the_command_line_warns_of_is_a_warning_or_an_error(pixels):
    with pytest.warns(UserWarning, match="look like radians"):
        limn.Operator("radon", (8, 8), angles=np.linspace(0, 3, 9))
    with pytest.raises(limn.Error, match="did not converge"):
        limn.fit(pixels, steps=120, settings={"optimizer.learning_rate": 100})


def test_counts_in_16_bits_keep_their_values(pixels):
    grey = pixels[:32, :32].mean(2) / 255
    counts = np.rint(20000 * np.exp(-grey)).astype(np.uint16)
    fit = limn.fit(counts, "pixels", operator="beer_lambert:intensity=20000", steps=50)
    assert psnr(fit.render(), grey) > 50


def test_a_fit_through_an_operator_with_weights_and_to_a_size(pixels, tmp_path):
    grey = pixels[:48, :48].mean(2) / 255
    scan = limn.Operator("radon", grey.shape, angles=np.arange(0, 180, 6))
    limn.fit(scan(grey), "pixels", operator=scan, steps=200).save(tmp_path / "scan.limn")
    assert psnr(limn.load(tmp_path / "scan.limn").render(), grey) > 30
    spoilt, weights = grey.copy(), np.ones_like(grey)
    spoilt[20:23], weights[20:23] = 1, 0
    assert psnr(limn.fit(spoilt, weights=weights, steps=200).render(), grey) > 28
    limn.fit(pixels, steps=100, packed_bytes=900).save(tmp_path / "a.lmz")
    assert 850 < (tmp_path / "a.lmz").stat().st_size <= 900


def test_a_callback_stops_it_and_so_does_ctrl_c_from_another_thread(pixels):
    assert limn.fit(pixels, steps=10**6, callback=lambda at: at.step > 3).steps < 1000
    began = threading.Event()
    helper = threading.Thread(target=lambda: began.wait() and os.kill(os.getpid(), signal.SIGINT))
    helper.start()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt) as caught:
        limn.fit(pixels, steps=10**8, callback=lambda _: began.set())
    signal.signal(signal.SIGINT, before)
    assert caught.value.fit.steps > 0


def test_other_threads_run_meanwhile(pixels):
    """With switching all but off, the other thread gets a turn only if the lock is released."""
    began, order = threading.Event(), []
    helper = threading.Thread(target=lambda: began.wait() and order.append("other"))
    helper.start()
    before = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    limn.fit(pixels, steps=10**4, callback=lambda _: began.set() or bool(order))
    order.append("fit")
    sys.setswitchinterval(before)
    helper.join()
    assert order == ["other", "fit"]


def test_a_busy_daemon_thread_stops_neither_a_fork_nor_the_exit():
    program = """
import os, signal, threading, limn, numpy as np
blur, x = limn.Operator("blur", (300, 300)), np.ones((300, 300))
threading.Thread(target=lambda: [blur(x).shape for _ in iter(int, 1)], daemon=True).start()
for _ in range(10):
    blur(x)
    if os.fork() == 0:
        signal.alarm(20)
        os._exit(int(blur(x).min() < 0.99))
    assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", program], check=True)


def test_a_fit_does_not_replace_its_image(photo):
    with pytest.raises(limn.UsageError, match="is the fit's image"):
        limn.fit(photo, steps=1).save(photo)


def test_it_needs_only_numpy():
    program = "import sys, limn; limn.fit([[0, 1]], steps=1); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        ("axes=", {"image": np.ones((8, 8, 5))}),
        ("no order of axes", {"axes": "hwc"}),
        ("image must hold real", {"image": [["a"]]}),
        ("no such file", {"image": os.fsdecode(b"no\xff.png")}),
        ("splats", {"model": "splat"}),
        ("steps must be above 0", {"steps": 0}),
        ("count", {"settings": {"model.cont": 3}}),
        ("weights must have the shape", {"weights": np.ones((2, 8))}),
        ("operator's range", {"operator": limn.Operator("blur", (5, 5))}),
        ("unknown device", {"device": "tpu"}),
    ],
)
def test_bad_arguments_are_named(message, arguments):
    with pytest.raises((TypeError, ValueError, limn.Error), match=message):
        limn.fit(**{"image": np.ones((4, 4)), **arguments})


def test_an_array_of_two_channels_is_data_as_its_file_would_be():
    stains = np.zeros((16, 24, 2), np.float32)
    stains[:, :12], stains[:, 12:] = (0.9, 0), (0.1, 0.8)
    assert limn.fit(stains, steps=150).render()[8, 4] == pytest.approx([0.9, 0], abs=0.03)


def test_only_true_stops_a_fit_and_that_is_said(pixels):
    with pytest.warns(UserWarning, match="the callback returned True"):
        assert limn.fit(pixels, steps=10**5, callback=lambda _: np.True_).steps == 1
    assert limn.fit(pixels, steps=50, callback=lambda _: 12, on_progress=lambda _: True).steps == 50


def test_a_progress_bar_a_thread_limit_and_a_picture_for_notebooks(pixels, capsys):
    fit = limn.fit(1e3 * pixels, steps=50, progress=True, threads=1, device="cpu")
    assert "100%" in capsys.readouterr().err
    shown = np.asarray(Image.open(io.BytesIO(fit._repr_png_())))
    assert np.corrcoef(shown.ravel(), pixels.ravel())[0, 1] > 0.95


def test_a_fit_goes_on_in_memory_and_starts_another(pixels):
    first = limn.fit(pixels, steps=100)
    assert (limn.fit(first, steps=20).steps, first.steps) == (120, 100)
    following = np.roll(pixels, 1, 1)
    assert limn.fit(following, init=first, steps=10).psnr > limn.fit(following, steps=10).psnr + 1
    with pytest.raises(limn.UsageError, match="same size"):
        limn.fit(pixels[1:], init=first)


def test_masked_and_complex_arrays_and_any_tensor(pixels, device):
    spoilt = pixels.copy()
    spoilt[10:14, 10:14] = 255 - pixels[10:14, 10:14]
    hidden = np.zeros(pixels.shape, bool)
    hidden[10:14, 10:14] = True
    filled = limn.fit(np.ma.masked_array(spoilt, hidden), steps=200).render()
    assert abs(filled - pixels / 255)[hidden].mean() < 0.1

    wave = np.exp(1j * np.add.outer(np.arange(16), np.arange(20)) / 5)
    drawn = limn.fit(wave, "pixels", steps=50).render()
    np.testing.assert_allclose(drawn[..., 0] + 1j * drawn[..., 1], wave, atol=0.02)
    tensor = torch.rand(8, 9, device=device, dtype=torch.bfloat16, requires_grad=True)
    drawn = limn.fit(tensor, "pixels", steps=50).render()
    np.testing.assert_allclose(drawn, tensor.detach().float().cpu(), atol=0.02)


def test_many_fits_equal_single_ones(pixels, device):
    pictures = np.stack([np.roll(pixels, 9 * i, 0) for i in range(5)]) / 255
    batch = torch.from_numpy(pictures).to(device).permute(0, 3, 1, 2).half()
    options = {
        "steps": 30,
        "axes": "cyx",
        "device": device.type,
        "settings": {"train.deterministic": True},
    }
    for each, fit in zip(batch, limn.fit_many(batch, jobs=2, **options), strict=True):
        assert np.array_equal(fit.render(), limn.fit(each, **options).render())
    with pytest.raises(ValueError, match="height by width") as caught:
        limn.fit_many([pixels, np.zeros(3)], steps=5)
    assert len(caught.value.fits) == 1


@pytest.mark.parametrize("model", ["splats", "waves", "triangles", "field", "pixels"])
@pytest.mark.parametrize("kind", ["colour", "grey", "alpha", "units", "light"])
def test_exported_arrays_open_again(model, kind, pixels, tmp_path):
    image = {
        "colour": pixels,
        "grey": pixels[..., 0],
        "alpha": np.dstack([pixels, pixels[::-1, :, 0]]),
        "units": 40.0 * pixels - 3000,
        "light": np.exp(pixels / 20),
    }[kind]
    settings = {"model.kernel": "gabor"} if model == "waves" else {}
    fit = limn.fit(image, model.replace("waves", "splats"), steps=80, settings=settings)
    fit.save(tmp_path / "a.npz")
    if model == "field":
        with pytest.raises(ValueError, match="need its config"):
            limn.load(tmp_path / "a.npz")
        fit.save(tmp_path / "a.json")
    expected = fit.render()
    assert abs(limn.load(tmp_path / "a.npz").render() - expected).mean() < 1e-4 * np.ptp(expected)


@pytest.mark.parametrize("has_weights", [False, True])
def test_a_blank_area_does_not_hide_the_noise(has_weights):
    noisy = np.random.default_rng(0).normal(0.5, 0.1, (48, 48))
    whole = limn.fit(noisy, operator="noise", steps=1).config["train"]["tv"]
    noisy[:30] = 0
    weights = (noisy != 0) * 1.0 if has_weights else None
    part = limn.fit(noisy, operator="noise", steps=1, weights=weights).config["train"]["tv"]
    assert part == pytest.approx(whole, rel=0.4)


def test_a_masked_array_keeps_its_alpha():
    pixels = np.full((8, 8, 4), 100, np.uint8)
    pixels[:4, :, 3] = 0
    masked = np.ma.masked_array(pixels)
    masked[7, 7] = np.ma.masked
    fits = [limn.fit(image, steps=20, device="cpu") for image in (pixels, masked)]
    assert [fit._native.color_channels for fit in fits] == [3, 3]
    np.testing.assert_allclose(fits[1].render()[6], fits[0].render()[6], atol=0.05)


def test_init_is_sized_for_the_packed_file():
    image = np.random.default_rng(0).random((64, 80, 3))
    cold = limn.fit(image, steps=5, packed_bytes=500)
    warm = limn.fit(image, steps=5, packed_bytes=500, init=limn.fit(image, steps=5))
    assert warm.config["model"]["count"] == cold.config["model"]["count"]
