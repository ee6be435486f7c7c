# The types of the private extension module, which src/apps/python/ implements.
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = Any  # a NumPy array or a DLPack capsule
_Floats: TypeAlias = NDArray[np.float32]
_Path: TypeAlias = str | os.PathLike[str]
_Three: TypeAlias = Sequence[_Array]

VERSION: str
WITH_CUDA: bool
SHARP_SIGMA: float

class Error(RuntimeError): ...
class UsageError(Error, ValueError): ...

def images_in(folder: _Path, skipped: _Path) -> list[Path]: ...

class Encoding:
    width: int
    parameter_count: int
    warnings: list[str]
    config: str
    offsets: list[int]
    levels: list[tuple[float, bool, list[int]]]
    def __init__(self, json: str, inputs: int, /) -> None: ...
    def initial_parameters(self, seed: int, /) -> _Floats: ...
    def forward(self, stream: int, /, *arrays: _Array) -> None: ...
    def backward(self, stream: int, /, *arrays: _Array) -> None: ...
    def backward_again(self, stream: int, /, *arrays: _Array) -> None: ...

class Field:
    parameter_count: int
    warnings: list[str]
    config: str
    matrices: list[tuple[int, int]]
    def __init__(self, json: str, inputs: int, outputs: int, /) -> None: ...
    def choice_of(self, key: str, /) -> str: ...
    def initial_parameters(self, seed: int, /) -> _Floats: ...
    def forward(self, stream: int, /, *arrays: _Array) -> None: ...
    def backward(self, stream: int, /, *arrays: _Array) -> None: ...

class Renderers:
    def splats_forward(
        self, stream: int, splats: _Three, dmax: float, cutoff: float, picture: _Array, /
    ) -> None: ...
    def splats_backward(
        self,
        stream: int,
        splats: _Three,
        dmax: float,
        cutoff: float,
        gradient: _Array,
        results: _Three,
        /,
    ) -> None: ...
    def triangles_forward(
        self,
        stream: int,
        triangles: _Three,
        background: Sequence[float],
        sigma: float,
        picture: _Array,
        /,
    ) -> None: ...
    def triangles_backward(
        self,
        stream: int,
        triangles: _Three,
        sigma: float,
        picture: _Array,
        gradient: _Array,
        results: _Three,
        /,
    ) -> None: ...
    def silhouette(
        self,
        stream: int,
        vertices: _Array,
        faces: _Array,
        sigma: float,
        blur_radius: float,
        alpha: _Array,
        /,
    ) -> None: ...
    def silhouette_backward(
        self,
        stream: int,
        vertices: _Array,
        faces: _Array,
        sigma: float,
        blur_radius: float,
        /,
        *arrays: _Array,
    ) -> None: ...
    def blend(
        self, stream: int, distances: _Array, faces: _Array, sigma: float, alphas: _Array, /
    ) -> None: ...
    def blend_backward(
        self, stream: int, distances: _Array, faces: _Array, sigma: float, /, *arrays: _Array
    ) -> None: ...
    blend_doubles = blend
    blend_doubles_backward = blend_backward

class Shape:
    def __init__(self, width: int, height: int, channels: int) -> None: ...

class Operator:
    domain: list[int]
    range: list[int]
    is_linear: bool
    complex_sides: tuple[bool, bool]
    @overload
    def __init__(
        self, spec: str, picture: Shape, slices: int, data: Mapping[str, _Floats], /
    ) -> None: ...
    @overload
    def __init__(self, picture: Shape, slices: int, smoothing: float, /) -> None: ...
    @staticmethod
    def of_function(
        function: Callable[[_Floats, bool], _Floats],
        picture: Shape,
        measured: Shape,
        family: str,
        /,
    ) -> Operator: ...
    def adjoint(self) -> Operator: ...
    def fbp(self) -> Operator: ...
    def after(self, inner: Operator, /) -> Operator: ...
    def plus(self, other: Operator, /) -> Operator: ...
    def times(self, factor: float, /) -> Operator: ...
    def remarks(self) -> list[str]: ...
    def files(self) -> dict[str, _Floats]: ...
    def apply(self, stream: int, x: _Array, y: _Array, /) -> None: ...
    def gradient(self, stream: int, x: _Array, y_gradient: _Array, x_gradient: _Array) -> None: ...

class Request:
    def __init__(
        self,
        json: str,
        assignments: Sequence[str],
        measurement: Operator | None,
        packed_bytes: int,
        threads: int,
        start: bytes,
    ) -> None: ...

class Fit:
    finished: bool
    steps: int
    seconds: float
    fraction_done: float
    device: str
    config: str
    warnings: list[str]
    shape: tuple[int, int, int]
    slices: int
    scale: tuple[float, float, float]
    def psnr(self) -> float: ...
    def take_notes(self) -> list[str]: ...
    def advance(self) -> tuple[int, float, float, float]: ...
    def measure(self) -> tuple[int, float, float, float]: ...
    def retarget_to_own_render(self) -> None: ...
    def release_workspace(self) -> None: ...
    def render(self, height: int, width: int, /) -> _Floats: ...
    def evaluate(self, points: _Floats) -> _Floats: ...
    def surface(self, resolution: int, /) -> tuple[_Floats, bytes]: ...
    def surface_scores(self) -> tuple[float, float]: ...
    def arrays(self) -> dict[str, _Floats]: ...
    @property
    def color_channels(self) -> int: ...
    @property
    def columns(self) -> list[tuple[str, int, float, float]]: ...
    def state(self) -> dict[str, _Floats]: ...
    def checkpoint(self) -> bytes: ...
    def rebuilt(self, assignments: Sequence[str], state: Mapping[str, _Floats], /) -> bytes: ...
    def save_preview(self, path: _Path, /) -> None: ...
    def adopt(self, parameters: _Floats, /) -> None: ...
    def save(self, path: _Path, packed_bytes: int, /) -> None: ...

def passed_over_in(folder: _Path, skipped: _Path, /) -> list[Path]: ...
def fit_mesh(
    device: str, vertices: _Floats, faces: NDArray[np.int32], request: Request, /
) -> Fit: ...
def fit_array(
    device: str,
    array: _Floats,
    bit_depth: int,
    request: Request,
    weights: _Floats | None,
    axes: str = "",
    is_complex: bool = False,
) -> Fit: ...
def fit_file(
    device: str,
    path: _Path,
    request: Request,
    weights: _Floats | None,
    axes: str = "",
    layer: str = "",
) -> Fit: ...
def resume(device: str, checkpoint: bytes, request: Request, /) -> Fit: ...
def read_config(path: _Path, /) -> str: ...
def load_obj(path: _Path, /) -> tuple[_Floats, list[int]]: ...
def load(device: str, path: _Path, /) -> Fit: ...
def from_checkpoint(device: str, checkpoint: bytes, /) -> Fit: ...
