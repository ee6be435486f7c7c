"""Draws the plot of performance.md. It needs matplotlib.

limn bench curves --data KODAK --json | python docs/plot_curves.py docs/images/curves.png
"""

import json
import sys

from matplotlib import pyplot

# Seconds and PSNR, from performance.md.
PEERS = {
    "SAD, 80,000 parameters": ("C0", "X", [(1.44, 35.38)]),
    "SAD, 400,000 parameters": ("C1", "X", [(1.24, 44.25)]),
    "tiny-cuda-nn, 715,536 parameters": (
        "C2",
        "s",
        [(0.051, 32.5), (0.152, 41.8), (0.505, 42.6), (1.52, 45.0)],
    ),
}


def main(output: str) -> None:
    curves: dict[tuple[int, str], list[tuple[float, float]]] = {}
    for row in map(json.loads, sys.stdin):
        name = row["work"].split(", ")[0]
        curves.setdefault((row["parameters"], name), []).append((row["seconds"], row["psnr"]))
    sizes = sorted({parameters for parameters, _ in curves})

    figure, axes = pyplot.subplots(figsize=(10, 4.5), layout="constrained")
    for (parameters, name), points in sorted(curves.items()):
        axes.plot(
            *zip(*points, strict=True),
            "o--" if "wave" in name else "o-",
            color=f"C{sizes.index(parameters)}",
            label=f"limn: {name}, {parameters:,} parameters",
        )
    for name, (color, marker, points) in PEERS.items():
        axes.plot(*zip(*points, strict=True), f"{marker}:", color=color, mfc="white", label=name)
    axes.set(xscale="log", xlabel="seconds of training", ylabel="mean PSNR, dB")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(output, dpi=100)


if __name__ == "__main__":
    main(sys.argv[1])
