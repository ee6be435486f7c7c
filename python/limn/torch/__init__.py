"""limn's kernels for PyTorch, on the CPU and on CUDA.

Most have the names and arguments of the libraries that they stand in for:
    tiny-cuda-nn: `Encoding`, `Network` and `NetworkWithInputEncoding`.
    CityDreamer: `GridEncoder`.
    GSASR: `gaussiansplatting_render` and `GSCUDA`.
    PyTorch3D: `sigmoid_alpha_blend`, and `soft_silhouette` for its rasteriser with that blend.
    ODL: `OperatorModule` and `OperatorFunction`.

`load` opens a saved fit as a module. In the shapes given here, * stands for any number of leading
axes.
"""

from limn.torch._bridge import free_temporary_memory
from limn.torch.cameras import look_at, project
from limn.torch.fields import Encoding, Network, NetworkWithInputEncoding, supports_jit_fusion
from limn.torch.grid_encoder import GridEncoder
from limn.torch.meshes import (
    edge_loss,
    icosphere,
    laplacian_loss,
    load_obj,
    normal_consistency_loss,
)
from limn.torch.operators import OperatorFunction, OperatorModule
from limn.torch.pictures import Picture, load
from limn.torch.silhouettes import sigmoid_alpha_blend, soft_silhouette
from limn.torch.splats import GSCUDA, gaussiansplatting_render
from limn.torch.volumes import VolumeField

__all__ = [
    "GSCUDA",
    "Encoding",
    "GridEncoder",
    "Network",
    "NetworkWithInputEncoding",
    "OperatorFunction",
    "OperatorModule",
    "Picture",
    "VolumeField",
    "edge_loss",
    "free_temporary_memory",
    "gaussiansplatting_render",
    "icosphere",
    "laplacian_loss",
    "load",
    "load_obj",
    "look_at",
    "normal_consistency_loss",
    "project",
    "sigmoid_alpha_blend",
    "soft_silhouette",
    "supports_jit_fusion",
]
