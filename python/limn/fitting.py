"""Fits a picture from a NumPy array or a file, and opens saved fits."""

import contextlib
import json
import os
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from limn import _limn
from limn._arguments import AnyPath, Floats, Size, as_array, floats, height_and_width, to_json
from limn._exported import native_of_arrays
from limn.meshes import Mesh, SurfaceScores, mesh_of
from limn.operators import Operator, native_of_odl


class Fit:
    """A model that has been fitted to a picture.

    Get one from `limn.fit` or `limn.load`; the constructor is for limn's own use. A Fit can be
    pickled.
    """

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

    def _repr_png_(self) -> bytes:
        """The picture, for a notebook to show."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "fit.png")
            self._native.save_preview(path)
            return path.read_bytes()

    @property
    def shape(self) -> tuple[int, ...]:
        """The picture's (height, width), with channels last if it has several.

        A volume's slices come first.
        """
        shape, slices = self._native.shape, self._native.slices
        return ((slices,) if slices else ()) + (shape[:2] if shape[2] == 1 else shape)

    @property
    def device(self) -> str:
        """Where the model is: "cpu" or "cuda:N"."""
        return self._native.device

    @property
    def config(self) -> dict[str, Any]:
        """Every setting, by section. The model's automatic settings are given as numbers."""
        return dict(json.loads(self._native.config))

    @property
    def model(self) -> str:
        """The kind of model, such as "splats"."""
        return str(self.config["model"]["otype"])

    @property
    def steps(self) -> int:
        """The number of training steps so far, including those before it was saved."""
        return self._native.steps

    @property
    def seconds(self) -> float:
        """The time spent on those steps."""
        return self._native.seconds

    @property
    def psnr(self) -> float:
        """The peak signal-to-noise ratio in dB, of the picture as it would be saved.

        With an operator, it compares the predicted measurement with the given one. For linear HDR,
        it is taken on the logarithmic scale.
        """
        return self._native.psnr()

    def render(self, size: Size | None = None) -> Floats:
        """Draws the picture at any resolution.

        Args:
            size: The (height, width), or one side of a square. By default it is the picture's own.
                A volume has only its own; see `evaluate`.

        Returns:
            A float32 array, with the channels last if there are several. The values are not
                clamped. For an image of 8 or 16 bits, black is 0 and white is 1. The fit of an
                8-bit photograph may lie far beyond those where it is black or white, so clip it.
        """
        if slices := self._native.slices:
            if size is not None:
                raise ValueError("a volume is drawn at its own size; use evaluate for other points")
            height, width, _ = self._native.shape
            return self._native.render(slices * height, width).reshape(self.shape)
        picture = self._native.render(
            *height_and_width("size", self.shape if size is None else size)
        )
        return picture[..., 0] if picture.shape[2] == 1 else picture

    def evaluate(self, points: ArrayLike) -> Floats:
        """Gives a volume's values at any points.

        Args:
            points: An array whose last axis is x, y and z. Voxel i covers i to i + 1.

        Returns:
            A float32 array with a value for each point, and the channels last if there are several.

        >>> cube = limn.fit(np.arange(8.0).reshape(2, 2, 2), "pixels", steps=1, axes="zyx")
        >>> round(float(cube.evaluate([1, 0.5, 1.5])), 2)
        4.5
        """
        where = floats("points", points)
        if where.shape[-1:] != (3,) or not np.isfinite(where).all():
            raise ValueError(f"points must be finite, and have the shape (*, 3), not {where.shape}")
        values = self._native.evaluate(where)
        return values.reshape(where.shape[:-1] + (values.shape[1:] if values.shape[1] > 1 else ()))

    def distance(self, points: ArrayLike) -> Floats:
        """For the fit of a mesh, the signed distance at points of shape (*, 3) in its coordinates.

        It means something only near the mesh, within the array "bounds" of `arrays`.
        """
        bounds = self.arrays().get("bounds")
        if bounds is None:
            raise _limn.UsageError("only the fit of a mesh has distances")
        where = floats("points", points)
        if where.shape[-1:] != (3,):
            raise ValueError(f"points must have the shape (*, 3), not {where.shape}")
        return self.evaluate((where - bounds[0]) / (bounds[1] - bounds[0]) * self.shape[::-1])

    def surface(self, resolution: int = 256) -> Mesh:
        """For the fit of a mesh, a closed mesh in the same coordinates, by marching cubes.

        Args:
            resolution: The number of cubes along the longest side.
        """
        vertices, faces = self._native.surface(resolution)
        return Mesh(vertices, np.frombuffer(faces, np.int32).reshape(-1, 3).copy())

    def surface_scores(self) -> SurfaceScores:
        """For the fit of a mesh, the intersection over union and the Chamfer distance."""
        return SurfaceScores(*self._native.surface_scores())

    def arrays(self) -> dict[str, Floats]:
        """The model's parameters by name, as `limn export` writes them to an .npz file."""
        return self._native.arrays()

    def save(self, path: AnyPath) -> None:
        """Writes the fit to a file.

        Args:
            path: Its extension chooses the format: .limn for a checkpoint that can be trained
                further, .lmz for a small packed file, that of an image such as .png for the
                picture, or any other that `limn export` takes.
        """
        with contextlib.suppress(OSError):
            if self._image is not None and self._image.samefile(path):
                raise _limn.UsageError(f"{path} is the fit's image; choose another name")
        self._native.save(path, self._packed_bytes)
        _warn(self._native.take_notes())


def _unpickled(checkpoint: bytes, packed_bytes: int) -> Fit:
    return Fit(_limn.from_checkpoint("auto", checkpoint), packed_bytes)


class Progress(NamedTuple):
    """What `limn.fit` passes to its callback.

    Attributes:
        step: The number of steps so far.
        seconds: The training time so far.
        loss: The mean loss before the latest step.
        psnr: The PSNR in dB before the latest step.
        fit: The fit as it stands, which the callback may render or save.
    """

    step: int
    seconds: float
    loss: float
    psnr: float
    fit: Fit


def fit(
    image: ArrayLike | AnyPath | Mesh | Fit,
    model: str | None = None,
    *,
    steps: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    operator: str | Operator | Any | None = None,
    weights: ArrayLike | None = None,
    packed_bytes: int | None = None,
    config: Mapping[str, Any] | AnyPath | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    callback: Callable[[Progress], bool | None] | None = None,
    axes: str | None = None,
    layer: str | None = None,
    init: Fit | None = None,
    progress: bool = False,
    on_progress: Callable[[Progress], object] | None = None,
    threads: int | None = None,
) -> Fit:
    """Fits a model to a picture, or trains a checkpoint further, and returns the `Fit`.

    Other Python threads run meanwhile. Ctrl-C raises a KeyboardInterrupt whose attribute `fit`
    holds the work so far. What limn assumes of the data, and a fit that diverges, give warnings. A
    fit that has nothing usable raises `limn.Error`.

    Args:
        image: An image file, or an array or a tensor of height by width with up to 16 channels.
            uint8 and uint16 span black to white; other numbers keep their values. Complex numbers
            become two channels, and a masked array's hidden pixels are left out. It may also be a
            checkpoint or a `Fit`, of which a copy is trained further. For a signed distance field,
            it is a mesh's file, a tuple of vertices and faces, or an object with those attributes.
        model: "splats" (the default), "field", "triangles" or "pixels". The default for a volume
            is "pixels" with an operator, and otherwise "field".
        steps: How many steps to train for. With neither this nor `seconds`, it is 1,000, or
            fewer for the scan of a volume.
        seconds: How long to train for. With `steps` too, the shorter limit counts.
        seed: The seed of the random choices that start and grow the model.
        operator: Says that `image` is a measurement of the picture to recover. It is an `Operator`,
            a spec such as "blur:sigma=2", or a linear ODL operator.
        weights: An array of height by width, which multiplies each pixel's loss.
        packed_bytes: Sizes the model for an .lmz file of this many bytes. `Fit.save` keeps to it.
        config: A whole config, as a dictionary of sections or as the path of a JSON file.
        settings: Single changes on top of that, such as {"model.count": 5000}. The keys are those
            of `limn fit --set`.
        device: "cpu", "cuda", "cuda:N", or "auto" for a GPU if there is one.
        callback: Called with a `Progress` up to 50 times a second, the last time at the end. If it
            returns True itself, training stops with a warning.
        axes: The order of an array's or a stack's axes, from z, y, x and c, such as "cyx".
            With z it is a volume.
        layer: The layer, part or channel of an OpenEXR file, or the data set of an HDF5 file.
        init: The fit of a similar picture of the same size, such as a video's previous frame. Its
            parameters and its settings are the start of this one.
        progress: Whether to show a progress bar, in a terminal or a notebook.
        on_progress: Like `callback`, but its result is ignored.
        threads: The most that the CPU uses. By default it is all the cores.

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
    elif hasattr(operator, "domain"):
        measurement = native_of_odl(operator)
    else:
        chosen["operator"] = operator
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be above 0, not {threads}")
    if packed_bytes is not None and packed_bytes < 1:
        raise ValueError(f"packed_bytes must be above 0, not {packed_bytes}")
    assignments = [
        f"{key}={value if isinstance(value, str) else to_json(value)}"
        for key, value in [*chosen.items(), *(settings or {}).items()]
        if value is not None
    ]
    if isinstance(image, Fit):
        packed_bytes = packed_bytes or image._packed_bytes
    start = b"" if init is None else init._native.checkpoint()
    request = _limn.Request(
        _config_text(config), assignments, measurement, packed_bytes or 0, threads or 0, start
    )
    if axes is None and isinstance(operator, Operator) and len(operator._shape) == 4:
        axes = "zyxc" if len(operator.range.shape) == 4 else "zyx"
    native = _begin(str(device), image, request, weights, axes or "", layer or "")
    _warn([*native.warnings, *native.take_notes()])

    is_file = isinstance(image, str | os.PathLike) and Path(image).suffix != ".limn"
    result = Fit(native, packed_bytes or 0, cast(AnyPath, image) if is_file else None)
    if isinstance(operator, Operator) and result.shape != operator.domain.shape:
        raise ValueError(f"image must have the shape {operator.range.shape} of operator's range")
    try:
        with _progress_bar(progress, 100, "{l_bar}{bar}| {elapsed}<{remaining}{postfix}") as bar:
            # Each call is short, so that Python can act on Ctrl-C between two of them.
            while not native.finished:
                at = Progress(*native.advance(), result)
                if bar is not None:
                    bar.set_postfix_str(f"{at.psnr:.2f} dB", refresh=False)
                    bar.update(int(100 * native.fraction_done) - bar.n)
                if on_progress is not None:
                    on_progress(at)
                if callback is not None and _is_true(callback(at)) and not native.finished:
                    _warn(
                        [
                            f"the callback returned True, so the fit stops at step {at.step}; "
                            "pass it as on_progress to ignore its result"
                        ]
                    )
                    break
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["fit"] = result
        raise
    native.release_workspace()
    _warn(native.take_notes())
    return result


def fit_many(
    images: Iterable[ArrayLike | AnyPath | Mesh | Fit],
    model: str | None = None,
    *,
    jobs: int | None = None,
    progress: bool = False,
    **options: Any,
) -> list[Fit]:
    """Fits several pictures at once, and returns their fits in order.

    Args:
        images: Anything that `fit` takes, in a list or along the first axis of an array or tensor.
        model: As for `fit`.
        jobs: How many fits run together, each on a CUDA stream or on a share of the CPU's cores.
        progress: Whether to show a progress bar.
        options: Any other argument of `fit`. The default device is that of a tensor on a GPU.

    >>> fits = limn.fit_many(np.random.rand(3, 16, 16), steps=10)
    >>> [each.shape for each in fits]
    [(16, 16), (16, 16), (16, 16)]
    """
    if isinstance(images, str | os.PathLike):
        raise TypeError("images must hold several pictures; for one file, call limn.fit")
    if getattr(images, "is_cuda", False):
        options.setdefault("device", str(cast(Any, images).device))
    pictures = list(images)
    cores = options.get("threads") or len(os.sched_getaffinity(0))
    jobs = max(min(len(pictures), cores, 8), 1) if jobs is None else jobs
    if jobs < 1:
        raise ValueError(f"jobs must be above 0, not {jobs}")
    watch = options.pop("on_progress", None)
    given_up = threading.Event()

    def on_progress(at: Progress) -> None:
        if given_up.is_set():
            raise KeyboardInterrupt
        if watch is not None:
            watch(at)

    options |= {"threads": max(cores // jobs, 1), "on_progress": on_progress}
    fits = []
    with ThreadPoolExecutor(jobs) as pool, _progress_bar(progress, len(pictures)) as bar:
        try:
            for result in pool.map(lambda picture: fit(picture, model, **options), pictures):
                fits.append(result)
                if bar is not None:
                    bar.update()
        except BaseException as failure:
            given_up.set()
            vars(failure)["fits"] = fits
            raise
    return fits


def load(
    path: AnyPath, device: str = "auto", *, config: Mapping[str, Any] | AnyPath | None = None
) -> Fit:
    """Opens a saved fit.

    Args:
        path: A checkpoint (.limn), a packed file (.lmz), or a picture's exported arrays (.npz).
            The last two have no target, so the fit's own picture stands in for one.
        device: "cpu", "cuda", "cuda:N", or "auto" for a GPU if there is one.
        config: For a field's .npz file, its exported config. The default is the .json file of the
            same name.

    >>> limn.fit(np.eye(8), steps=5).save("eye.limn")
    >>> limn.load("eye.limn").steps
    5
    """
    if Path(path).suffix.lower() != ".npz":
        return Fit(_limn.load(str(device), path))
    with np.load(path) as arrays:
        beside = Path(path).with_suffix(".json")
        if config is None and "params" in arrays and beside.exists():
            config = beside
        return Fit(native_of_arrays(arrays, str(device), _config_text(config)))


def _is_true(answer: Any) -> bool:
    """Whether a callback's answer is True, and not just a count such as file.write() returns."""
    return answer is True or ("bool" in str(getattr(answer, "dtype", "")) and bool(answer))


@contextlib.contextmanager
def _progress_bar(is_wanted: bool, total: int, layout: str | None = None) -> Iterator[Any]:
    if not is_wanted:
        yield None
        return
    from tqdm.auto import tqdm  # It takes longer to import than the rest of limn.

    with tqdm(total=total, bar_format=layout) as bar:
        yield bar


def _warn(notes: list[str]) -> None:
    """Issues notes, with the command line's flags spelt as arguments."""
    for note in notes:
        text = note.removeprefix("warning: ").replace("--axes ", "axes=")
        warnings.warn(text.replace("--layer", "layer="), stacklevel=3)


def _config_text(config: Mapping[str, Any] | AnyPath | None) -> str:
    if config is None:
        return ""
    return to_json(config) if isinstance(config, Mapping) else _limn.read_config(config)


def _begin(
    device: str,
    image: ArrayLike | AnyPath | Mesh | Fit,
    request: _limn.Request,
    weights: ArrayLike | None,
    axes: str,
    layer: str,
) -> _limn.Fit:
    """Checks the image and the weights, and makes a native fit that is ready to train."""
    if isinstance(image, Fit):
        if weights is not None:
            raise _limn.UsageError("weights go with an image; a saved fit keeps its own")
        return _limn.resume(device, image._native.checkpoint(), request)
    if (mesh := mesh_of(image)) is not None:
        if weights is not None or axes or layer:
            raise ValueError("weights, axes and layer do not go with a mesh")
        return _limn.fit_mesh(device, *mesh, request)
    weights = None if weights is None else floats("weights", weights)
    if weights is not None and not weights.any():
        raise ValueError("weights must hold a number above 0")
    # In these modes of Pillow, the array would hold something other than grey or RGB.
    if getattr(image, "mode", None) in ("P", "PA", "CMYK", "YCbCr", "LAB", "HSV"):
        raise ValueError('image must be grey or RGB; call its convert("RGB") or convert("RGBA")')
    if isinstance(image, str | os.PathLike):
        return _limn.fit_file(device, image, request, weights, axes, layer)
    if layer:
        raise ValueError("layer goes with an OpenEXR file, not with an array")
    given = as_array(image)
    hidden = np.ma.getmaskarray(cast(Any, image)) if np.ma.is_masked(image) else None
    is_complex = np.iscomplexobj(given)
    if is_complex:
        if given.ndim != len(axes or "yx"):
            raise ValueError(f"a complex image must be height by width, not {given.shape}")
        given, axes = np.stack([given.real, given.imag], -1), f"{axes or 'yx'}c"
    values = floats("image", given)
    if values.ndim < 2 or values.size == 0:
        raise ValueError(
            f"image must be height by width, with up to 16 channels last, not {given.shape}"
        )
    bit_depth = min(8 * given.itemsize, 32) if given.dtype.kind == "u" else 32
    if bit_depth < 32:
        values /= 2**bit_depth - 1
    if hidden is not None:
        values = np.where(hidden[..., None] if is_complex else hidden, np.float32("nan"), values)
    return _limn.fit_array(device, values, bit_depth, request, weights, axes, is_complex)
