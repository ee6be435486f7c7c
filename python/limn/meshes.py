"""Triangle meshes, as `limn.fit` takes them and `Fit.surface` gives them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from limn._arguments import Floats, as_array, floats


class Mesh(NamedTuple):
    """A triangle mesh.

    Attributes:
        vertices: An array of shape (V, 3).
        faces: An array of shape (F, 3), which numbers the vertices from 0.
    """

    vertices: Floats
    faces: NDArray[np.int32]


class SurfaceScores(NamedTuple):
    """How near a fit comes to its mesh, at points that training has not seen.

    Attributes:
        iou: The intersection over the union of the two solids.
        chamfer: The mean distance from each surface to the other, in the mesh's units.
    """

    iou: float
    chamfer: float


def mesh_of(given: Any) -> Mesh | None:
    """Checks and converts a mesh, or returns None for what is not meant as one."""
    if hasattr(given, "vertices") and hasattr(given, "faces"):
        vertices, faces = as_array(given.vertices), as_array(given.faces)
    elif isinstance(given, tuple) and len(given) == 2:
        vertices, faces = map(as_array, given)
        # A pair of like arrays is a picture with two rows.
        are_alike = vertices.shape == faces.shape and (
            vertices.dtype.kind != "f" or faces.dtype.kind not in "iu"
        )
        if are_alike or vertices.ndim != 2:
            return None
    else:
        return None
    if vertices.shape[1:] != (3,):
        raise ValueError(f"vertices must have the shape (V, 3), not {vertices.shape}")
    if faces.shape[1:] != (3,) or faces.dtype.kind not in "iu":
        raise ValueError(
            f"faces must be integers of the shape (F, 3), not {faces.dtype} of {faces.shape}"
        )
    if faces.size and not 0 <= faces.min() <= faces.max() < len(vertices):
        raise ValueError(f"faces must number the vertices from 0 to {len(vertices) - 1}")
    return Mesh(floats("vertices", vertices), np.ascontiguousarray(faces, np.int32))
