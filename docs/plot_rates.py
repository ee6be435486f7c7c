"""Measures AVIF and JPEG XL, and draws the rate-distortion plot of performance.md.

It needs matplotlib, Pillow, avifenc and cjxl, and prints the peers' figures.

limn bench packed --data KODAK --json | python docs/plot_rates.py KODAK docs/images/rates.png
"""

import functools
import json
import subprocess
import sys
import tempfile
from bisect import bisect_left
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from PIL import Image

RATES = [0.25, 0.5, 1, 2]
# Each codec's commands, for levels of quality from 0 to 63.
CODECS = {
    "AVIF": (
        "avifenc -s 6 -y 444 --min 0 --max 63 -a end-usage=q -a tune=psnr -a cq-level={quantizer}",
        "avifdec",
    ),
    "JPEG XL": ("cjxl -e 7 --num_threads 0 -d {distance}", "djxl"),
}


@functools.cache
def measure(codec: str, image: Path, level: int) -> tuple[float, float]:
    """The logarithm of the bits a pixel, and the PSNR."""
    encode, decode = CODECS[codec]
    encode = encode.format(quantizer=63 - level, distance=25 * 0.925**level)
    original = np.asarray(Image.open(image).convert("RGB"), float)
    with tempfile.TemporaryDirectory() as folder:
        coded, decoded = Path(folder, "coded"), Path(folder, "decoded.png")
        for command in (
            [*encode.split(), str(image), str(coded)],
            [decode, str(coded), str(decoded)],
        ):
            subprocess.run(command, check=True, capture_output=True)
        error = np.mean((np.asarray(Image.open(decoded).convert("RGB")) - original) ** 2)
        return np.log(24 * coded.stat().st_size / original.size), 10 * np.log10(255**2 / error)


def psnr_at(codec: str, image: Path, rate: float) -> float:
    """Follows the line through the two nearest levels, of those that are three apart."""
    levels = range(0, 64, 3)
    above = bisect_left(levels, np.log(rate), 1, 21, key=lambda at: measure(codec, image, at)[0])
    (x0, y0), (x1, y1) = (measure(codec, image, levels[i]) for i in (above - 1, above))
    return float(y0 + (np.log(rate) - x0) * (y1 - y0) / (x1 - x0))


def main(folder: str, output: str) -> None:
    images = sorted(Path(folder).glob("*.png"))
    curves = {"limn": [json.loads(line)["psnr"] for line in sys.stdin]}
    for codec in CODECS:
        curves[codec] = [np.mean([psnr_at(codec, each, rate) for each in images]) for rate in RATES]
        print(codec, *(f"{psnr:.2f}" for psnr in curves[codec]))

    figure, axes = pyplot.subplots(figsize=(7, 4.5), layout="constrained")
    for name, curve in curves.items():
        axes.plot(RATES, curve, "o-", label=name)
    axes.set(xscale="log", xlabel="bits a pixel", ylabel="mean PSNR, dB")
    axes.set_xticks(RATES, map(str, RATES))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(output, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
