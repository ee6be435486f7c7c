"""The base classes of pictures, which pictures.py makes from fits."""

import functools
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from limn import _limn, fitting
from limn._arguments import AnyPath, Floats, Size, floats, height_and_width
from limn._exported import native_of_arrays, primitives_state
from limn.torch._bridge import wrong_shape
from limn.torch._rows import replace_rows


def _tensor(array: Floats) -> Tensor:
    return torch.from_numpy(array.copy())


def _clamp_straight_through(values: Tensor, low: float, high: float) -> Tensor:
    """Clamps, but passes the gradient on, so that a value at its limit can come back."""
    return values.detach().clamp(low, high) + (values - values.detach())


class _Columns:
    """The layout of a row of parameters, by the names and limits that the model declares."""

    def __init__(self, native: _limn.Fit) -> None:
        columns = native.columns
        self._widths = {name: width for name, width, _, _ in columns}
        self._limits = {name: (low, high) for name, _, low, high in columns}

    def split(self, rows: Floats) -> dict[str, Floats]:
        ends = np.cumsum(list(self._widths.values()))
        return dict(zip(self._widths, np.split(rows, ends[:-1], axis=1), strict=True))

    def join(self, **parts: Tensor) -> Tensor:
        return torch.cat(
            [parts[name].reshape(-1, width) for name, width in self._widths.items()], 1
        )

    def clamp(self, name: str, values: Tensor) -> Tensor:
        return _clamp_straight_through(values, *self._limits[name])


class Picture(torch.nn.Module):
    """A fit as a module whose parameters are the model's. Calling it draws the picture.

    `limn.torch.load` returns the subclass that suits the model.

    Attributes:
        height, width, channels: The shape of the picture that was fitted.
    """

    _has_target = True  # Without a target, a saved file has the picture itself in its place.

    def __init__(self, fit: fitting.Fit) -> None:
        super().__init__()
        self.height, self.width, self.channels = fit._native.shape
        self._colors = fit._native.color_channels
        self._columns = _Columns(fit._native)
        self._scale = fit._native.scale
        self._checkpoint = fit._native.checkpoint()

    @staticmethod
    def from_arrays(
        arrays: Mapping[str, Any], device: torch.device | str | None = None
    ) -> "Picture":
        """Makes splats, waves, triangles or pixels from arrays or tensors like `Fit.arrays`'s."""
        from limn.torch.pictures import load  # That module needs this one.

        picture = cast(Picture, load(fitting.Fit(native_of_arrays(arrays, "cpu")), device))
        picture._has_target = False
        return picture

    @staticmethod
    def blank(
        shape: Sequence[int],
        count: int,
        background: float | Sequence[float] | Tensor = 0.5,
        model: str = "splats",
        device: torch.device | str | None = None,
    ) -> "PrimitivePicture":
        """Makes a picture of one colour, with primitives at random places that do not show yet.

        Args:
            shape: The (height, width), or (height, width, channels).
            count: The number of primitives.
            background: The colour, as one value or as one for each channel.
            model: "splats", "waves" or "triangles".
            device: Where the parameters go. The default is a GPU if there is one.

        >>> picture = limn.torch.Picture.blank((32, 48, 3), 100)
        >>> picture.count, picture().shape
        (100, torch.Size([32, 48, 3]))
        """
        size, channels = height_and_width("shape", shape), shape[2] if len(shape) > 2 else 1
        splats = {"coords": (0, 2), "sigmas": (0, 3)}
        shapes: dict[str, Mapping[str, Sequence[int]]] = {
            "splats": {**splats, "colors": (0, channels)},
            "waves": {**splats, "amplitudes": (0, channels), "waves": (0, 2)},
            "triangles": {
                "vertices": (0, 3, 2),
                "opacities": (0,),
                "colors": (0, 1 if channels < 3 else 3),
            },
        }
        if model not in shapes:
            raise ValueError(f"model must be one of {', '.join(shapes)}, not {model!r}")
        arrays: dict[str, Any] = {name: np.zeros(empty) for name, empty in shapes[model].items()}
        arrays |= {
            "size": size,
            "background": floats("background", background) + np.zeros(channels),
        }
        if model == "triangles" and (abs(arrays["background"] - 0.5) > 0.5).any():
            raise ValueError("the background of triangles must be from 0 to 1; scale the picture")
        picture = Picture.from_arrays(arrays, device)
        assert isinstance(picture, PrimitivePicture)
        picture.densify(torch.ones(*size, 1), count)
        return picture

    @functools.cached_property
    def _columns(self) -> _Columns:
        """Finds the layout for a module that was pickled without one."""
        return _Columns(_limn.from_checkpoint("cpu", self._checkpoint))

    def forward(self, size: Size | None = None) -> Tensor:
        """Draws the picture, as a tensor of shape (height, width, channels).

        Args:
            size: The (height, width), or one side of a square. By default it is the picture's own.
        """
        drawn = self._draw(
            *height_and_width("size", (self.height, self.width) if size is None else size)
        )
        low, high, knee = self._scale
        if knee == 0:
            return drawn if (low, high) == (0, 1) else low + (high - low) * drawn
        # The model was fitted to HDR values on a logarithmic scale, which this undoes.
        linear = knee * torch.sinh(drawn[..., : self._colors] * math.asinh(max(high, -low) / knee))
        return torch.cat(
            [_clamp_straight_through(linear, low, high), drawn[..., self._colors :]], -1
        )

    def save(self, path: AnyPath, packed_bytes: int = 0) -> None:
        """Writes the current parameters to a file.

        Args:
            path: Its extension chooses the format, as for `limn.Fit.save`. A checkpoint opens as a
                finished fit.
            packed_bytes: The size limit of an .lmz file, or 0 for none.
        """
        for name, parameter in self.named_parameters():
            if not parameter.isfinite().all():
                raise ValueError(f"{name} holds NaN or infinity; lower the learning rate")
        with torch.no_grad():
            native = self._written_into(_limn.from_checkpoint("cpu", self._checkpoint))
        if not self._has_target or os.fspath(path).lower().endswith(".lmz"):
            native.retarget_to_own_render()
        native.save(path, packed_bytes)

    def extra_repr(self) -> str:
        return f"height={self.height}, width={self.width}, channels={self.channels}"

    def _written_into(self, native: _limn.Fit) -> _limn.Fit:
        """Returns the original fit with this module's state."""
        if tuple(self._scale) != native.scale:
            native = _limn.from_checkpoint("cpu", native.rebuilt([], self._scale_state()))
        native.adopt(floats("parameters", self._rows()))
        return native

    def _scale_state(self) -> dict[str, Floats]:
        return {"range": floats("range", self._scale[:2]), "knee": floats("knee", self._scale[2:])}

    # The picture also depends on numbers that are not trained, so its state_dict has those too.

    def _constants(self) -> dict[str, list[float]]:
        return {"scale": list(self._scale)}

    def _set_constant(self, name: str, values: list[float]) -> None:
        self._scale = values[0], values[1], values[2]

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        for name, values in self._constants().items():
            destination[prefix + name] = torch.tensor(values)

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *others: Any) -> None:
        for name in self._constants():
            if prefix + name in state_dict:
                self._set_constant(name, state_dict.pop(prefix + name).tolist())
        super()._load_from_state_dict(state_dict, prefix, *others)

    def _draw(self, height: int, width: int) -> Tensor:
        raise NotImplementedError

    def _rows(self) -> Tensor:
        """The parameters as a checkpoint holds them."""
        raise NotImplementedError


class PrimitivePicture(Picture):
    """A picture of splats or triangles, whose parameters each have a row for every primitive."""

    _model: str

    @property
    def count(self) -> int:
        """The number of primitives."""
        return len(next(self.parameters()))

    def strengths(self) -> Tensor:
        """A rough measure of how much each primitive adds to the picture, for `prune`."""
        raise NotImplementedError

    def prune(self, keep: Tensor, optimizer: torch.optim.Optimizer | None = None) -> None:
        """Keeps the primitives that a mask or a list of indices selects, in their present order.

        The parameters are replaced by new ones. `optimizer` is made to follow, with its state.
        """
        mask = torch.zeros(self.count, dtype=torch.bool, device=next(self.parameters()).device)
        mask[torch.as_tensor(keep, device=mask.device)] = True
        replace_rows(self, mask, {}, optimizer)

    def densify(
        self, gradient: Tensor, count: int, optimizer: torch.optim.Optimizer | None = None
    ) -> None:
        """Adds primitives where a loss pulls hardest. They leave the picture almost as it is.

        Args:
            gradient: The loss's gradient with respect to the drawn picture, (height, width, C).
                Call `retain_grad()` on that picture before `backward()` to get it.
            count: How many to add.
            optimizer: As for `prune`.
        """
        if gradient.dim() != 3 or gradient.shape[:2] != (self.height, self.width):
            raise wrong_shape("gradient", gradient, (self.height, self.width, "C"))
        device = next(self.parameters()).device
        with torch.no_grad():
            odds = gradient.to(device, torch.float64).square().sum(2).flatten()
            if not odds.isfinite().all():
                raise ValueError("gradient holds NaN or infinity; lower the learning rate")
            totals = (odds if odds.any() else odds + 1).cumsum(0)
            pixels = torch.searchsorted(totals, totals[-1] * torch.rand(count).to(totals))
            places = torch.stack([pixels % self.width, pixels // self.width], 1).float()
            spacing = math.sqrt(self.height * self.width / max(self.count + count, 1))
            added = self._spawn(places + torch.rand_like(places) - 0.5, spacing)
        replace_rows(self, slice(None), added, optimizer)

    def _spawn(self, places: Tensor, spacing: float) -> dict[str, Tensor]:
        """The rows of new primitives at these pixels, by the name of each parameter."""
        raise NotImplementedError

    def _written_into(self, native: _limn.Fit) -> _limn.Fit:
        state, constants = native.state(), self._constants()
        original = (
            int(state[f"{self._model}.alive"][0]),
            state[f"{self._model}.background"].tolist(),
            native.scale,
        )
        settings = self._changed_settings(native)
        if original == (self.count, constants["background"], tuple(self._scale)) and not settings:
            return super()._written_into(native)
        rows = floats("parameters", self._ordered_rows())
        state = primitives_state(self._model, rows, floats("background", constants["background"]))
        settings.append(f"model.count={max(self.count, 1)}")
        return _limn.from_checkpoint("cpu", native.rebuilt(settings, state | self._scale_state()))

    def _changed_settings(self, native: _limn.Fit) -> list[str]:
        return []

    def _ordered_rows(self) -> Tensor:
        """Like _rows(), but in the module's own order."""
        return self._rows()

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *others: Any) -> None:
        # The state may be that of a picture that has grown or been pruned.
        for name, own in [*self.named_parameters(), *self.named_buffers()]:
            given = state_dict.get(prefix + name)
            if given is not None and given.shape != own.shape and given.shape[1:] == own.shape[1:]:
                # The parameter stays the same object, because an optimiser may hold it already.
                own.data, own.grad = own.new_empty(given.shape), None
        super()._load_from_state_dict(state_dict, prefix, *others)
