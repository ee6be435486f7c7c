"""Compares what a browser draws with what `limn render` does."""

import base64
import io
from pathlib import Path

import numpy as np
from PIL import Image

DATA = Path(__file__).resolve().parents[1] / "data"


def premultiplied(source):
    """The RGBA of a PNG file or of a canvas's data URL, from 0 to 1."""
    if isinstance(source, str):
        source = io.BytesIO(base64.b64decode(source.split(",")[1]))
    pixels = np.asarray(Image.open(source).convert("RGBA")) / 255
    return np.dstack([pixels[..., :3] * pixels[..., 3:], pixels[..., 3]])


def psnr(ours, expected):
    """That of the worse of the colour and the alpha."""
    assert ours.shape == expected.shape
    squares = (ours - expected) ** 2
    return -10 * np.log10(max(squares[..., :3].mean(), squares[..., 3].mean(), 1e-12))


def rendered(limn, name, *flags, suffix=".png"):
    limn.run("render", name, "-o", f"expected{suffix}", "--device", "cpu", *flags)
    path = limn.folder / f"expected{suffix}"
    return np.load(path) if suffix == ".npy" else premultiplied(path)


def drawn(site, name, **options):
    code = """
        const picture = await limn.decode(await bytesOf(values[0]));
        return (await picture.render(values[1])).toDataURL();"""
    return premultiplied(site.run(code, name, options))
