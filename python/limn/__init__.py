"""Fits images with Gaussian splats, neural fields and soft triangles.

Start with `fit`, which returns a `Fit` that you can render and save, or with `load`. An `Operator`
describes a measurement, such as a blur or a CT scan, that `fit` can undo.

limn raises `UsageError`, which is also a ValueError, for a wrong setting, and `Error` for any other
failure of its own.

This module needs only NumPy. `limn.torch` has the parts for PyTorch, and `limn.compat` runs
programs that were written for other libraries.
"""

from limn._limn import VERSION, Error, UsageError
from limn.fitting import Fit, Progress, fit, fit_many, load
from limn.meshes import Mesh
from limn.operators import Operator, Space

__version__ = VERSION
__all__ = [
    "Error",
    "Fit",
    "Mesh",
    "Operator",
    "Progress",
    "Space",
    "UsageError",
    "fit",
    "fit_many",
    "load",
]
