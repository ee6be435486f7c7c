"""Fits images with Gaussian splats, neural fields and soft triangles.

This module needs NumPy alone. `limn.torch` has the parts for PyTorch.
"""

from limn._limn import VERSION, Error, UsageError
from limn.fitting import Fit, Progress, fit, load
from limn.operators import Operator, Space

__version__ = VERSION
__all__ = ["Error", "Fit", "Operator", "Progress", "Space", "UsageError", "fit", "load"]
