"""What measures a picture: a blur, a mask, a CT scanner."""

import hashlib
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from limn import _limn
from limn._arguments import Floats, floats, height_and_width


class Space(NamedTuple):
    """Arrays of one shape. A functional's range has no axes."""

    shape: tuple[int, ...]


class _Kernels:
    """What equal operators share."""

    def __init__(self, native: _limn.Operator, is_adjoint: bool) -> None:
        self.native, self.is_adjoint = native, is_adjoint
        ends = [tuple(native.domain), tuple(native.range)]
        self.domain, self.range = reversed(ends) if is_adjoint else ends

    def apply(self, stream: int, x: Any, y: Any) -> None:
        if self.is_adjoint:
            self.native.gradient(stream, None, x, y)
        else:
            self.native.apply(stream, x, y)

    def pull_back(self, stream: int, x: Any, y_gradient: Any, x_gradient: Any) -> None:
        if self.is_adjoint:
            self.native.apply(stream, y_gradient, x_gradient)
        else:
            self.native.gradient(stream, x, y_gradient, x_gradient)


# A compiled graph can name an operator only by a string.
_BY_KEY: "weakref.WeakValueDictionary[str, _Kernels]" = weakref.WeakValueDictionary()


class Operator:
    """Measures pictures of `shape`, which is (height, width) or has 2 to 4 channels too.

    `spec` is that of `limn fit --operator`. `angles` in degrees, a `kernel` and a `mask` stand in
    for its files. Leading axes of an input are a batch.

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
    ) -> None:
        given = {"angles": angles, "kernel": kernel, "mask": mask}
        data = {name: floats(name, array) for name, array in given.items() if array is not None}
        for name, array in data.items():
            axes = 1 if name == "angles" else 2
            if array.ndim != axes or array.size == 0 or not np.isfinite(array).all():
                raise ValueError(f"{name} must be a {axes}-dimensional array of finite numbers")
        self.__setstate__((spec, tuple(shape), data, False))

    @classmethod
    def total_variation(cls, shape: Sequence[int], smoothing: float = 0) -> "Operator":
        """The sum over pixels of sqrt(|gradient|² + smoothing²) - smoothing.

        >>> float(limn.Operator.total_variation((1, 3))([[0, 2, 1]]))
        3.0
        """
        made = cls.__new__(cls)
        made.__setstate__((float(smoothing), tuple(shape), {}, False))
        return made

    def __getstate__(self) -> tuple[Any, ...]:
        return self._what, self._shape, self._kernels.native.files(), self._kernels.is_adjoint

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        what, shape, data, is_adjoint = state
        if len(shape) not in (2, 3):
            raise ValueError(f"shape must be (height, width) or have channels too, not {shape}")
        height, width = height_and_width("shape", shape)
        picture = _limn.Shape(width, height, shape[2] if len(shape) == 3 else 1)
        is_named = isinstance(what, str)
        native = _limn.Operator(what, picture, data) if is_named else _limn.Operator(picture, what)
        digest = hashlib.sha256(repr((what, shape)).encode())
        for name, array in native.files().items():
            digest.update(repr((name, array.shape)).encode() + array.tobytes())

        # The compiler cannot trace the making of an adjoint, so that is done now.
        twin = Operator.__new__(Operator)
        for one, other, is_turned in [(self, twin, is_adjoint), (twin, self, not is_adjoint)]:
            one._describe(what, shape, f"{digest.hexdigest()}{is_turned}", native, is_turned, other)

    def _describe(
        self,
        what: str | float,
        shape: Sequence[int],
        key: str,
        native: _limn.Operator,
        is_adjoint: bool,
        twin: "Operator",
    ) -> None:
        self._what, self._shape, self._key, self._twin = what, shape, key, twin
        self._kernels = _BY_KEY.setdefault(key, _Kernels(native, is_adjoint))
        self.domain, self.range = Space(self._kernels.domain), Space(self._kernels.range)
        self.is_linear = native.is_linear
        self.is_functional = self.range.shape == ()

    def __repr__(self) -> str:
        is_named = isinstance(self._what, str)
        start = f"Operator({self._what!r}, " if is_named else "Operator.total_variation("
        return f"{start}{self._shape}){'.adjoint' if self._kernels.is_adjoint else ''}"

    @property
    def adjoint(self) -> "Operator":
        """The transpose of a linear operator."""
        if not self.is_linear:
            raise _limn.UsageError(f"{self} is not linear, so it has no adjoint")
        return self._twin

    def __call__(self, x: ArrayLike) -> Floats:
        """Applies it on the CPU. For a GPU or for gradients, see `limn.torch.OperatorModule`."""
        x = floats("x", x)
        y = np.empty(batch_axes("x", x.shape, self.domain.shape) + self.range.shape, np.float32)
        self._kernels.apply(0, x, y)
        return y


def batch_axes(name: str, shape: Sequence[int], inner: Sequence[int]) -> tuple[int, ...]:
    count = len(shape) - len(inner)
    if count < 0 or tuple(shape[count:]) != tuple(inner):
        expected = ", ".join(["*", *map(str, inner)])
        raise ValueError(f"{name} must have the shape ({expected}), not {tuple(shape)}")
    return tuple(shape[:count])
