"""limn's kernels for PyTorch, under the names of the libraries that they stand in for."""

from limn.torch._bridge import free_temporary_memory
from limn.torch.fields import Encoding, Network, NetworkWithInputEncoding, supports_jit_fusion
from limn.torch.grid_encoder import GridEncoder
from limn.torch.operators import OperatorFunction, OperatorModule
from limn.torch.pictures import Picture, load
from limn.torch.silhouettes import sigmoid_alpha_blend, soft_silhouette
from limn.torch.splats import gaussiansplatting_render

__all__ = [
    "Encoding",
    "GridEncoder",
    "Network",
    "NetworkWithInputEncoding",
    "OperatorFunction",
    "OperatorModule",
    "Picture",
    "free_temporary_memory",
    "gaussiansplatting_render",
    "load",
    "sigmoid_alpha_blend",
    "soft_silhouette",
    "supports_jit_fusion",
]
