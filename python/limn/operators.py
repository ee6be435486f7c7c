"""What measures a picture: a blur, a mask, a CT scanner."""

import uuid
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


# A compiled graph can name an operator only by a string.
_BY_KEY: "weakref.WeakValueDictionary[str, Operator]" = weakref.WeakValueDictionary()


class Operator:
    """Measures pictures of `shape`, which is (height, width) or (height, width, channels).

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
        data = {
            name: floats(name, array).copy() for name, array in given.items() if array is not None
        }
        for name, array in data.items():
            axes = 1 if name == "angles" else 2
            if array.ndim != axes or array.size == 0 or not np.isfinite(array).all():
                raise ValueError(f"{name} must be a {axes}-dimensional array of finite numbers")
        self.__setstate__({"what": spec, "shape": tuple(shape), "data": data, "turned": False})

    @classmethod
    def total_variation(cls, shape: Sequence[int], smoothing: float = 0) -> "Operator":
        """The sum over pixels of sqrt(|gradient|² + smoothing²) - smoothing.

        >>> float(limn.Operator.total_variation((1, 3))([[0, 2, 1]]))
        3.0
        """
        made = cls.__new__(cls)
        made.__setstate__({"what": float(smoothing), "shape": tuple(shape), "turned": False})
        return made

    def __getstate__(self) -> dict[str, Any]:
        return self._state

    def __setstate__(self, state: dict[str, Any]) -> None:
        shape, what = state["shape"], state["what"]
        if len(shape) not in (2, 3):
            raise ValueError(f"shape must be (height, width) or have channels too, not {shape}")
        height, width = height_and_width("shape", shape)
        picture = _limn.Shape(width, height, shape[2] if len(shape) == 3 else 1)
        self._state = state
        self._is_adjoint: bool = state["turned"]
        self._native = (
            _limn.Operator(what, picture, state["data"])
            if isinstance(what, str)
            else _limn.Operator(picture, what)
        )
        self._key = uuid.uuid4().hex
        _BY_KEY[self._key] = self
        self._adjoint: Operator | None = None
        ends = [Space(tuple(self._native.domain)), Space(tuple(self._native.range))]
        self.domain, self.range = reversed(ends) if self._is_adjoint else ends
        self.is_linear = self._native.is_linear
        self.is_functional = self.range.shape == ()

    def __repr__(self) -> str:
        what = self._state["what"]
        start = f"Operator({what!r}, " if isinstance(what, str) else "Operator.total_variation("
        return f"{start}{self._state['shape']}){'.adjoint' if self._is_adjoint else ''}"

    @property
    def adjoint(self) -> "Operator":
        """The transpose of a linear operator."""
        if not self.is_linear:
            raise _limn.UsageError(f"{self} is not linear, so it has no adjoint")
        if self._adjoint is None:
            self._adjoint = Operator.__new__(Operator)
            self._adjoint.__setstate__({**self._state, "turned": not self._is_adjoint})
        return self._adjoint

    def __call__(self, x: ArrayLike) -> Floats:
        """Applies it on the CPU. For a GPU or for gradients, see `limn.torch.OperatorModule`."""
        x = floats("x", x)
        y = np.empty(batch_axes("x", x.shape, self.domain.shape) + self.range.shape, np.float32)
        self._apply(0, x, y)
        return y

    def _apply(self, stream: int, x: Any, y: Any) -> None:
        if self._is_adjoint:
            self._native.gradient(stream, None, x, y)
        else:
            self._native.apply(stream, x, y)

    def _pull_back(self, stream: int, x: Any, y_gradient: Any, x_gradient: Any) -> None:
        if self._is_adjoint:
            self._native.apply(stream, y_gradient, x_gradient)
        else:
            self._native.gradient(stream, x, y_gradient, x_gradient)


def batch_axes(name: str, shape: Sequence[int], inner: Sequence[int]) -> tuple[int, ...]:
    count = len(shape) - len(inner)
    if count < 0 or tuple(shape[count:]) != tuple(inner):
        expected = ", ".join(["*", *map(str, inner)])
        raise ValueError(f"{name} must have the shape ({expected}), not {tuple(shape)}")
    return tuple(shape[:count])
