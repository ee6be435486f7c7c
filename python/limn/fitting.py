"""Whole fits, from NumPy arrays or from files."""

import contextlib
import json
import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from limn import _limn
from limn._arguments import AnyPath, Floats, Size, floats, height_and_width, to_json
from limn.operators import Operator


class Fit:
    """A model of a picture, as `fit` and `load` return it."""

    def __init__(
        self, native: _limn.Fit, packed_bytes: int = 0, image: AnyPath | None = None
    ) -> None:
        self._native = native
        self._image = None if image is None else Path(image).absolute()
        self._packed_bytes = packed_bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._native.checkpoint(), self._packed_bytes)

    def __repr__(self) -> str:
        return f"<limn.Fit: {self.model}, {self.shape}, {self.steps} steps, on {self.device}>"

    @property
    def shape(self) -> tuple[int, ...]:
        """The picture's height and width, and its channels if it has several."""
        shape = self._native.shape
        return shape[:2] if shape[2] == 1 else shape

    @property
    def device(self) -> str:
        return self._native.device

    @property
    def config(self) -> dict[str, Any]:
        """Every setting, with numbers for those that were automatic."""
        return dict(json.loads(self._native.config))

    @property
    def model(self) -> str:
        return str(self.config["model"]["otype"])

    @property
    def steps(self) -> int:
        return self._native.measure()[0]

    @property
    def seconds(self) -> float:
        """Of training alone."""
        return self._native.measure()[1]

    @property
    def psnr(self) -> float:
        """Of the picture as it would be saved, or of its measurement behind an operator."""
        return self._native.measure()[3]

    def render(self, size: Size | None = None) -> Floats:
        """The picture at any height and width. It is not clamped, and 8 or 16 bits span 0 to 1."""
        picture = self._native.render(
            *height_and_width("size", self.shape if size is None else size)
        )
        return picture[..., 0] if picture.shape[2] == 1 else picture

    def arrays(self) -> dict[str, Floats]:
        """The parameters, as `limn export` writes them."""
        return self._native.arrays()

    def save(self, path: AnyPath) -> None:
        """Writes a checkpoint (.limn), a packed file (.lmz), a picture or any other export."""
        with contextlib.suppress(OSError):
            if self._image is not None and self._image.samefile(path):
                raise _limn.UsageError(f"{path} is the fit's image; choose another name")
        self._native.save(path, self._packed_bytes)


def _unpickled(checkpoint: bytes, packed_bytes: int) -> Fit:
    return Fit(_limn.from_checkpoint("auto", checkpoint), packed_bytes)


class Progress(NamedTuple):
    """How training stands. The loss and the PSNR are those before the latest step."""

    step: int
    seconds: float
    loss: float
    psnr: float
    fit: Fit


def fit(
    image: ArrayLike | AnyPath,
    model: str | None = None,
    *,
    steps: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    operator: str | Operator | None = None,
    weights: ArrayLike | None = None,
    packed_bytes: int | None = None,
    config: Mapping[str, Any] | AnyPath | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    callback: Callable[[Progress], bool | None] | None = None,
) -> Fit:
    """Fits a picture, or trains a checkpoint further. Other threads run meanwhile.

    Ctrl-C raises a KeyboardInterrupt whose attribute `fit` has the work so far.

    Args:
        image: A file, or an array of height by width, with up to 4 channels last. uint8 and
            uint16 span black to white; other numbers keep their values.
        model: "splats", the default, "field", "triangles" or "pixels".
        steps, seconds: The schedule's length; 1,000 steps by default.
        seed: Decides how the model starts and grows.
        operator: What measured `image`, as a spec or an `Operator`.
        weights: One for each pixel's loss.
        packed_bytes: Sizes the model for an .lmz file of this size, which `Fit.save` then keeps to.
        config: The sections of a config, or its file.
        settings: Changes on top of that, with the keys of `limn fit --set`.
        device: "auto", "cpu", "cuda" or "cuda:N".
        callback: Called up to 50 times a second, and last at the end. True stops the fit.

    >>> ramp = np.add.outer(np.arange(32), np.arange(48)).astype(np.uint8)
    >>> result = limn.fit(ramp, steps=100, settings={"model.count": 50})
    >>> result.psnr > 35, result.render((64, 96)).shape
    (True, (64, 96))
    """
    chosen: dict[str, Any] = {"model.otype": model, "train.seed": seed}
    if steps is not None or seconds is not None:
        lengths = {"train.steps": steps, "train.seconds": seconds}
        chosen |= {key: "auto" if value is None else value for key, value in lengths.items()}
        for key, value in lengths.items():
            if value is not None and not value > 0:
                raise ValueError(f"{key.removeprefix('train.')} must be above 0, not {value}")
    measurement = None
    if isinstance(operator, Operator):
        if operator.is_functional or operator._kernels.is_adjoint:
            raise ValueError(f"operator must measure a picture, which {operator} does not")
        measurement = operator._kernels.native
    else:
        chosen["operator"] = operator
    if packed_bytes is not None and packed_bytes < 1:
        raise ValueError(f"packed_bytes must be above 0, not {packed_bytes}")
    assignments = [
        f"{key}={value if isinstance(value, str) else to_json(value)}"
        for key, value in [*chosen.items(), *(settings or {}).items()]
        if value is not None
    ]
    request = _limn.Request(_config_text(config), assignments, measurement, packed_bytes or 0)
    native = _begin(str(device), image, request, weights)
    for warning in native.warnings:
        warnings.warn(warning, stacklevel=2)

    is_file = isinstance(image, str | os.PathLike) and Path(image).suffix != ".limn"
    result = Fit(native, packed_bytes or 0, cast(AnyPath, image) if is_file else None)
    if isinstance(operator, Operator) and result.shape != operator.domain.shape:
        raise ValueError(f"image must have the shape {operator.range.shape} of operator's range")
    try:
        while not native.finished:  # Ctrl-C acts between two of these short calls
            progress = Progress(*native.advance(), result)
            if callback is not None and callback(progress):
                break
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["fit"] = result
        raise
    native.rest()
    return result


def load(path: AnyPath, device: str = "auto") -> Fit:
    """Opens a checkpoint or a packed file.

    >>> limn.fit(np.eye(8), steps=5).save("eye.limn")
    >>> limn.load("eye.limn").steps
    5
    """
    return Fit(_limn.load(str(device), path))


def _config_text(config: Mapping[str, Any] | AnyPath | None) -> str:
    if config is None:
        return ""
    return to_json(config) if isinstance(config, Mapping) else Path(config).read_text("utf-8")


def _begin(
    device: str, image: ArrayLike | AnyPath, request: _limn.Request, weights: ArrayLike | None
) -> _limn.Fit:
    weights = None if weights is None else floats("weights", weights)
    if weights is not None and not weights.any():
        raise ValueError("weights must hold a number above 0")
    if getattr(image, "mode", None) in ("P", "PA", "CMYK", "YCbCr", "LAB", "HSV"):  # of Pillow
        raise ValueError('image must be grey or RGB; call its convert("RGB") or convert("RGBA")')
    if isinstance(image, str | os.PathLike):
        return _limn.fit_file(device, image, request, weights)
    given = np.asarray(image)
    values = floats("image", given)
    if values.ndim == 2:
        values = values[..., None]
    if values.ndim != 3 or values.shape[2] > 4 or values.size == 0:
        raise ValueError(
            f"image must be height by width, with up to 4 channels last, not {given.shape}"
        )
    bit_depth = min(8 * given.itemsize, 32) if given.dtype.kind == "u" else 32
    if bit_depth < 32:
        values /= 2**bit_depth - 1
    return _limn.fit_array(device, values, bit_depth, request, weights)
