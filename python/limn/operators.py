"""Operators, which turn a picture into a measurement of it: a blur, a mask or a CT scan."""

import hashlib
import numbers
import warnings
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from limn import _limn
from limn._arguments import Floats, as_array, floats, height_and_width


class Space(NamedTuple):
    """The `shape` of an operator's inputs or outputs. That of a single number is ()."""

    shape: tuple[int, ...]


class _Kernels:
    """A native operator or its adjoint. Equal operators share one, and so its working memory."""

    def __init__(self, native: _limn.Operator, is_adjoint: bool) -> None:
        self.native, self.is_adjoint = native, is_adjoint
        ends = [tuple(native.domain), tuple(native.range)]
        self.domain, self.range = reversed(ends) if is_adjoint else ends
        sides = native.complex_sides
        self.takes_complex, self.gives_complex = reversed(sides) if is_adjoint else sides

    def apply(self, stream: int, x: Any, y: Any) -> None:
        if self.is_adjoint:
            self.native.gradient(stream, None, x, y)
        else:
            self.native.apply(stream, x, y)

    def pull_back(self, stream: int, x: Any, y_gradient: Any, x_gradient: Any) -> None:
        """Writes the gradient with respect to x, given that with respect to y."""
        if self.is_adjoint:
            self.native.apply(stream, y_gradient, x_gradient)
        else:
            self.native.gradient(stream, x, y_gradient, x_gradient)


# A graph of torch.compile can refer to an operator only by a string, so each has a key here.
_BY_KEY: "weakref.WeakValueDictionary[str, _Kernels]" = weakref.WeakValueDictionary()


class Operator:
    """A function from a picture to its measurement. `limn.fit` can recover the picture from that.

    Call it with an array to simulate the measurement. Any leading axes are a batch. As in ODL,
    `a * b` applies b and then a, and `a + b`, `a - b` and `2 * a` are operators too.

    Args:
        spec: The operator and its settings, as for `limn fit --operator`. An example is
            "blur:sigma=2+downsample:factor=4", where + chains two operators.
        shape: The picture's (height, width), or (height, width, channels) with 2 to 4 channels. A
            volume's is (slices, height, width), with any channels last.
        axes: "zyx" or "yxc". Three sides need it, unless the last is under 5 or over 16.
        angles: The views of a scan in degrees, in place of a file of them.
        kernel: The 2D kernel of "blur", in place of a file.
        mask: The mask of "mask" or "fourier", in place of a file.

    Attributes:
        domain: The `Space` of the pictures that it takes.
        range: The `Space` of the measurements that it gives.
        is_linear: Whether it is linear, and so has an `adjoint`.
        is_functional: Whether it gives a single number.

    >>> scan = limn.Operator("radon:detectors=50", (32, 32), angles=[0, 45, 90])
    >>> scan(np.ones((8, 32, 32))).shape
    (8, 3, 50)
    >>> scan.adjoint(np.ones((3, 50))).shape
    (32, 32)
    """

    def __init__(
        self,
        spec: str,
        shape: Sequence[int],
        *,
        angles: ArrayLike | None = None,
        kernel: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        axes: str | None = None,
    ) -> None:
        shape = _with_volume_channels(shape, axes)
        given = {"angles": angles, "kernel": kernel, "mask": mask}
        data = {name: floats(name, array) for name, array in given.items() if array is not None}
        for name, array in data.items():
            rank = 1 if name == "angles" else 3 if name == "mask" and len(shape) == 4 else 2
            if array.ndim != rank or array.size == 0 or not np.isfinite(array).all():
                raise ValueError(f"{name} must be a {rank}-dimensional array of finite numbers")
        self.__setstate__((spec, tuple(shape), data, False))
        for remark in self._kernels.native.remarks():
            warnings.warn(remark.removeprefix("warning: "), stacklevel=2)

    @classmethod
    def total_variation(
        cls, shape: Sequence[int], smoothing: float = 0, *, axes: str | None = None
    ) -> "Operator":
        """Makes the functional for a picture's total variation, a common smoothness prior.

        That is the sum over pixels of sqrt(|gradient|² + smoothing²) - smoothing.

        Args:
            shape: The picture's, as for the constructor.
            smoothing: Gradients much smaller than this are penalised quadratically.
            axes: As for the constructor.

        >>> float(limn.Operator.total_variation((1, 3))([[0, 2, 1]]))
        3.0
        """
        made = cls.__new__(cls)
        made.__setstate__((float(smoothing), _with_volume_channels(shape, axes), {}, False))
        return made

    @classmethod
    def _derived(cls, method: str, *operands: "Operator | float") -> "Operator":
        """Makes the operator that a method of the native one returns."""
        made = cls.__new__(cls)
        made.__setstate__(((method, *operands), (), {}, False))
        return made

    def __getstate__(self) -> tuple[Any, ...]:
        files = {} if isinstance(self._spec, tuple) else self._kernels.native.files()
        return self._spec, self._shape, files, self._kernels.is_adjoint

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        spec, shape, data, is_adjoint = state
        if isinstance(spec, tuple):
            method, first, *others = spec
            arguments = [x._as_native() if isinstance(x, Operator) else x for x in others]
            native = getattr(first._as_native(), method)(*arguments)
            digest = hashlib.sha256(repr([getattr(x, "_key", x) for x in spec]).encode())
        else:
            picture, slices = native_shape(shape[-3:]), shape[0] if len(shape) == 4 else 0
            native = (
                _limn.Operator(spec, picture, slices, data)
                if isinstance(spec, str)
                else _limn.Operator(picture, slices, spec)
            )
            digest = hashlib.sha256(repr((spec, shape)).encode())
        for name, array in native.files().items():
            digest.update(repr((name, array.shape)).encode() + array.tobytes())

        # torch.compile cannot trace the making of an adjoint, so both are made together.
        adjoint = Operator.__new__(Operator)
        key = digest.hexdigest()
        self._describe(spec, shape, f"{key}{is_adjoint}", native, is_adjoint, adjoint)
        adjoint._describe(spec, shape, f"{key}{not is_adjoint}", native, not is_adjoint, self)

    def _as_native(self) -> _limn.Operator:
        native = self._kernels.native
        return native.adjoint() if self._kernels.is_adjoint else native

    def _describe(
        self,
        spec: str | float | tuple[Any, ...],
        shape: Sequence[int],
        key: str,
        native: _limn.Operator,
        is_adjoint: bool,
        adjoint: "Operator",
    ) -> None:
        self._spec, self._shape, self._key, self._adjoint = spec, shape, key, adjoint
        self._kernels = _BY_KEY.setdefault(key, _Kernels(native, is_adjoint))
        self.domain, self.range = Space(self._kernels.domain), Space(self._kernels.range)
        self.is_linear = native.is_linear
        self.is_functional = self.range.shape == ()

    def __repr__(self) -> str:
        if isinstance(self._spec, tuple):
            forms = {
                "after": "({} * {})",
                "plus": "({} + {})",
                "times": "({1} * {0})",
                "fbp": "{}.fbp",
            }
            text = forms[self._spec[0]].format(*self._spec[1:])
        elif isinstance(self._spec, str):
            text = f"Operator({self._spec!r}, {self._shape})"
        else:
            text = f"Operator.total_variation({self._shape})"
        return text + (".adjoint" if self._kernels.is_adjoint else "")

    # This makes NumPy's numbers leave `number * operator` to __rmul__.
    __array_ufunc__ = None

    def __mul__(self, inner: "Operator") -> "Operator":
        if not isinstance(inner, Operator):
            return NotImplemented
        return self._derived("after", self, inner)

    __matmul__ = __mul__

    def __rmul__(self, factor: float) -> "Operator":
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        return self._derived("times", self, float(factor))

    def __truediv__(self, divisor: float) -> "Operator":
        return (1 / divisor) * self

    def __neg__(self) -> "Operator":
        return -1 * self

    def __add__(self, other: "Operator") -> "Operator":
        if not isinstance(other, Operator):
            return NotImplemented
        return self._derived("plus", self, other)

    def __sub__(self, other: "Operator") -> "Operator":
        return self + -other

    @property
    def fbp(self) -> "Operator":
        """Filtered back-projection, from this scan's sinograms to pictures. It has no gradient."""
        return self._derived("fbp", self)

    def norm(self, iterations: int = 100) -> float:
        """Estimates a linear operator's largest singular value from below, by power iteration.

        >>> round((3 * limn.Operator("mask:keep=0.5", (8, 8))).norm(), 3)
        3.0
        """
        x = np.random.default_rng(0).random(self.domain.shape)
        largest = 0.0
        for _ in range(iterations):
            x = self.adjoint(self(x / np.linalg.norm(x))).astype(float)
            before, largest = largest, float(np.linalg.norm(x))
            if largest - before <= 1e-6 * largest:
                break
        return float(np.sqrt(largest))

    @property
    def adjoint(self) -> "Operator":
        """The transpose, which maps measurements to pictures. Only a linear operator has one."""
        if not self.is_linear:
            raise _limn.UsageError(f"{self} is not linear, so it has no adjoint")
        return self._adjoint

    def __call__(self, x: ArrayLike) -> Floats:
        """Applies the operator on the CPU, to an array of shape (*, *domain.shape).

        The result is float32, of shape (*, *range.shape). For a GPU or for gradients, use
        `limn.torch.OperatorModule`.

        A linear operator takes a complex x too, and the result is then complex. In k-space, a
        complex x has no last axis of two.
        """
        x = as_array(x)
        if np.iscomplexobj(x):
            result: Floats = apply_to_complex(self, self, x, np)
            return result
        x = floats("x", x)
        y = np.empty(batch_axes("x", x.shape, self.domain.shape) + self.range.shape, np.float32)
        self._kernels.apply(0, x, y)
        return y


def apply_to_complex(operator: Operator, apply: Callable[[Any], Any], x: Any, library: Any) -> Any:
    """Extends `apply` from real arrays to complex ones. `library` is NumPy or PyTorch."""
    kernels = operator._kernels
    if kernels.takes_complex:
        real = apply(library.stack([x.real, x.imag], -1))
        # The operator gives the real part alone, and that of -ix is the imaginary part of x.
        imaginary = apply(library.stack([x.imag, -x.real], -1)) if operator.is_linear else None
    elif operator.is_linear:
        real, imaginary = apply(library.stack([x.real, x.imag]))
    else:
        raise TypeError(f"x is complex, and {operator} is not linear")
    if kernels.gives_complex:
        real = real[..., 0] + 1j * real[..., 1]
        imaginary = None if imaginary is None else imaginary[..., 0] + 1j * imaginary[..., 1]
    return real if imaginary is None else real + 1j * imaginary


def _with_volume_channels(shape: Sequence[int], axes: str | None) -> tuple[int, ...]:
    """Gives a volume's shape its channels, so that four sides always mean a volume."""
    shape = tuple(shape)
    if axes not in (None, "yx", "yxc", "zyx", "zyxc") or len(axes or shape) != len(shape):
        raise ValueError(f'axes must be "yx", "yxc", "zyx" or "zyxc", and match {shape}')
    if len(shape) > 4 or (len(shape) == 4 and shape[0] < 1):
        raise ValueError(
            f"shape must be (height, width) or have slices or channels too, not {shape}"
        )
    if len(shape) != 3 or (axes is None and shape[2] <= 4) or axes == "yxc":
        return shape
    if axes is None and shape[2] <= 16:
        raise ValueError(f'shape {shape} may be a volume or have channels; add axes="zyx" or "yxc"')
    return _with_volume_channels((*shape, 1), None)


def native_shape(shape: Sequence[int]) -> _limn.Shape:
    if len(shape) not in (2, 3):
        raise ValueError(f"shape must be (height, width) or have channels too, not {shape}")
    height, width = height_and_width("shape", shape)
    return _limn.Shape(width, height, shape[2] if len(shape) == 3 else 1)


def native_of_odl(operator: Any) -> _limn.Operator:
    """Wraps a linear ODL operator between spaces of two or three axes, for `limn.fit`."""
    if not operator.is_linear:
        raise ValueError("an ODL operator must be linear; for another, train a limn.torch.Picture")
    shapes = [
        native_shape(getattr(space, "shape", ())) for space in (operator.domain, operator.range)
    ]
    directions = operator, operator.adjoint

    def run(x: Floats, is_transposed: bool) -> Floats:
        chosen = directions[is_transposed]
        return floats("the operator's result", chosen(x.reshape(chosen.domain.shape)).asarray())

    # ODL's adjoint is the transpose times a ratio of its spaces' weights, which this measures.
    x = np.random.default_rng(0).random(operator.domain.shape, np.float32)
    y = run(x, False)
    ratio = float(np.sum(y * y, dtype=float) / (np.sum(x * run(y, True), dtype=float) or 1))
    is_smaller = np.prod(operator.range.shape) < np.prod(operator.domain.shape)
    family = (
        "tomography" if "RayTransform" in repr(operator) else "downsample" if is_smaller else "blur"
    )
    return _limn.Operator.of_function(
        lambda x, is_transposed: run(x, is_transposed) * np.float32(ratio if is_transposed else 1),
        shapes[0],
        shapes[1],
        family,
    )


def batch_axes(name: str, shape: Sequence[int], inner: Sequence[int]) -> tuple[int, ...]:
    """Returns the axes of `shape` that precede `inner`, or raises an error that blames `name`."""
    count = len(shape) - len(inner)
    if count < 0 or tuple(shape[count:]) != tuple(inner):
        expected = ", ".join(["*", *map(str, inner)])
        raise ValueError(f"{name} must have the shape ({expected}), not {tuple(shape)}")
    return tuple(shape[:count])
