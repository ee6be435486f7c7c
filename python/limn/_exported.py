"""Makes a fit from the arrays that `limn export` writes, which docs/formats.md describes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from limn import _limn
from limn._arguments import Floats, floats

MIN_SIGMA = 0.4


def native_of_arrays(given: Mapping[str, Any], device: str, config: str = "") -> _limn.Fit:
    """`config` is the JSON of a field, which its arrays do not hold."""
    arrays = {name: floats(name, given[name]) for name in given}
    if np.size(arrays.get("size", ())) == 3:
        raise ValueError(
            "these are the arrays of a volume or a mesh, and only a picture's can be opened; "
            "save the fit as .limn or .lmz, and open that"
        )
    try:
        height, width = map(int, arrays["size"])
        state: dict[str, Floats] = {
            name: array for name, array in arrays.items() if name in {"range", "knee"}
        }
        if "coords" in arrays:
            channels, settings = len(arrays["background"]), _splat_settings(arrays)
            state |= primitives_state("splats", _splat_rows(arrays), arrays["background"])
        elif "vertices" in arrays:
            channels, settings = len(arrays["background"]), ["model.otype=triangles"]
            state |= _triangle_state(arrays)
            if channels > arrays["colors"].shape[1]:
                settings.append("train.alpha=last")
        elif "pixels" in arrays:
            channels, settings = arrays["pixels"].size // (height * width), ["model.otype=pixels"]
        else:
            return _field_of(arrays, state, device, config)
    except KeyError as missing:
        raise ValueError(f"these are not the arrays of a fit, since they lack {missing}") from None
    blank = _blank((height, width, channels), arrays, device, "", settings)
    count = [
        f"model.count={len(rows)}" for name, rows in state.items() if name.endswith("parameters")
    ]
    native = _limn.from_checkpoint(device, blank.rebuilt(count, state))
    if "pixels" in arrays:
        native.adopt(arrays["pixels"])
    native.retarget_to_own_render()
    return native


def primitives_state(model: str, rows: Floats, background: Floats) -> dict[str, Floats]:
    """A checkpoint's arrays for these splats or triangles, the first of which lies lowest."""
    alive = np.full(2, len(rows), np.float32)
    # A model has room for at least one.
    rows = rows if len(rows) else np.zeros((1, rows.shape[1]), np.float32)
    state = {"parameters": floats("rows", rows), "alive": alive, "background": background}
    if model == "triangles":
        state |= {"depths": np.arange(len(rows), dtype=np.float32), "mask": np.zeros(1, np.float32)}
    return {f"{model}.{name}": array for name, array in state.items()}


def wave_rows(shapes: Floats, colors: Floats, waves: Floats) -> Floats:
    """Joins x, y, both sigmas and the angle with the rest, as a checkpoint of wave splats has them.

    In a colour picture a wave is grey. Its wave vector then takes the place of green and blue, and
    its second sigma is negated to say so.
    """
    if colors.shape[1] < 3:
        return np.concatenate([shapes, colors, waves], 1)
    rows, is_wave = np.concatenate([shapes, colors], 1), waves.any(1)
    if not np.allclose(colors[is_wave, 1:3], colors[is_wave, :1], rtol=1e-4, atol=1e-6):
        raise ValueError("a splat with a wave must be grey")
    rows[is_wave, 3] *= -1
    rows[is_wave, 6:8] = waves[is_wave]
    return rows


def _blank(
    shape: Sequence[int],
    arrays: Mapping[str, Floats],
    device: str,
    config: str,
    settings: list[str],
) -> _limn.Fit:
    """An untrained fit of a black picture, of 8 bits if the arrays look like a photograph's."""
    levels = arrays.get("background", arrays.get("pixels", np.zeros(1))).mean()
    bit_depth = 8 if "range" not in arrays and 0 <= levels <= 1 else 32
    request = _limn.Request(config, settings, None, 0, 0, b"")
    return _limn.fit_array(device, np.zeros(shape, np.float32), bit_depth, request, None, "yxc")


def _field_of(
    arrays: Mapping[str, Floats], state: Mapping[str, Floats], device: str, config: str
) -> _limn.Fit:
    params = arrays["params"]
    if not config:
        raise ValueError(
            "a field's arrays need its config; export that as a .json file of the same name"
        )
    height, width = map(int, arrays["size"])
    channels = int(arrays["channels"][0]) if "channels" in arrays else 0
    if not channels:
        raise ValueError("these arrays do not give their number of channels; export them again")
    blank = _blank((height, width, channels), arrays, device, config, ["operator=Identity"])
    native = _limn.from_checkpoint(device, blank.rebuilt([], state))
    if params.size != native.arrays()["params"].size:
        raise ValueError("the config does not match the number of params; export both again")
    native.adopt(params)
    native.retarget_to_own_render()
    return native


def _splat_settings(arrays: Mapping[str, Floats]) -> list[str]:
    kernel = "gabor" if "waves" in arrays else "gaussian"
    return [f"model.kernel={kernel}", f"model.dmax={arrays.get('dmax', [100])[0]}"]


def _splat_rows(arrays: Mapping[str, Floats]) -> Floats:
    sides = arrays["size"][::-1].astype(float)
    pixels_per_unit = np.where(sides > 1, (sides - 1) / 2, 1)
    spread_x, spread_y = (arrays["sigmas"][:, :2] * pixels_per_unit).T
    covariance = arrays["sigmas"][:, 2] * spread_x * spread_y
    mean, half_gap = (spread_x**2 + spread_y**2) / 2, (spread_x**2 - spread_y**2) / 2
    radius = np.hypot(half_gap, covariance)
    sigmas = np.sqrt(np.maximum(np.stack([mean + radius, mean - radius], 1), 0))
    # The margin allows for the rounding of a long, thin splat's correlation.
    if (sigmas < 0.9 * MIN_SIGMA).any():
        raise ValueError(f"sigmas must be at least {MIN_SIGMA} pixels in every direction")
    centers = arrays["coords"] * pixels_per_unit + (sides - 1) / 2
    angles = np.arctan2(covariance, half_gap) / 2
    shapes = floats("sigmas", np.column_stack([centers, np.maximum(sigmas, MIN_SIGMA), angles]))
    if "waves" not in arrays:
        return np.concatenate([shapes, arrays["colors"]], 1)
    return wave_rows(
        shapes, arrays["amplitudes"], floats("waves", arrays["waves"] / pixels_per_unit)
    )


def _triangle_state(arrays: Mapping[str, Floats]) -> dict[str, Floats]:
    corners, background = arrays["vertices"].copy(), arrays["background"].copy()
    # A checkpoint holds every triangle with the same winding, over a premultiplied background.
    u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    is_reversed = u[:, 0] * v[:, 1] < u[:, 1] * v[:, 0]
    corners[is_reversed] = corners[is_reversed][:, [0, 2, 1]]
    if len(background) > arrays["colors"].shape[1]:
        background[:-1] *= background[-1]
    rows = np.column_stack([corners.reshape(-1, 6), arrays["opacities"], arrays["colors"]])
    return primitives_state("triangles", rows, background)
