"""Saved fits as PyTorch modules, which can be trained with any loss and saved again."""

import torch
from torch import Tensor
from torch.nn import Parameter, functional

from limn import fitting
from limn._arguments import AnyPath
from limn.torch._bridge import default_device
from limn.torch._picture import Picture, PrimitivePicture, _tensor
from limn.torch._splat_pictures import SplatPicture, WavePicture
from limn.torch._triangle_picture import TrianglePicture
from limn.torch.fields import NetworkWithInputEncoding
from limn.torch.volumes import VolumeField

__all__ = [
    "FieldPicture",
    "Picture",
    "PixelPicture",
    "PrimitivePicture",
    "SplatPicture",
    "TrianglePicture",
    "WavePicture",
    "load",
]


class FieldPicture(Picture):
    """A neural field, which maps a position to a colour.

    Attributes:
        field: The `NetworkWithInputEncoding`.
        corners: The field's inputs, as x and y, at the picture's top left and bottom right.
    """

    def __init__(self, fit: fitting.Fit) -> None:
        super().__init__(fit)
        config, exported = fit.config, fit.arrays()
        self.corners: list[list[float]] = exported["corners"].tolist()
        self.field = NetworkWithInputEncoding(
            2, self.channels, config["encoding"], config["network"], device="cpu"
        )
        self.field.load_state_dict({"params": _tensor(exported["params"])})

    def _draw(self, height: int, width: int) -> Tensor:
        axes = [
            first
            + (last - first) / side * (torch.arange(side, device=self.field.params.device) + 0.5)
            for first, last, side in zip(*self.corners, (width, height), strict=True)
        ]
        drawn: Tensor = self.field(torch.stack(torch.meshgrid(*axes, indexing="xy"), -1))
        return drawn

    def _rows(self) -> Tensor:
        return self.field.params


class PixelPicture(Picture):
    """A plain grid of values, `pixels`, which is resized bilinearly to draw other sizes."""

    def __init__(self, fit: fitting.Fit) -> None:
        super().__init__(fit)
        self.pixels = Parameter(_tensor(fit._native.state()["pixels.parameters"]))

    def _draw(self, height: int, width: int) -> Tensor:
        planes = self.pixels.permute(2, 0, 1)[None]
        resized = functional.interpolate(planes, (height, width), mode="bilinear", antialias=True)
        return resized[0].permute(1, 2, 0)

    def _rows(self) -> Tensor:
        return self.pixels


def load(
    source: AnyPath | fitting.Fit, device: torch.device | str | None = None
) -> Picture | VolumeField:
    """Opens a fit as a `Picture`, which is a module that can be trained further.

    The field of a mesh or of a volume opens as a `VolumeField`.

    Args:
        source: A `limn.Fit`, or any file that `limn.load` opens.
        device: Where the parameters go. The default is a GPU if there is one.

    >>> limn.fit(np.eye(16), steps=20).save("eye.limn")
    >>> picture = limn.torch.load("eye.limn")
    >>> optimizer = torch.optim.Adam(picture.parameters(), lr=0.01)
    >>> picture((32, 32)).diff(dim=0).abs().mean().backward()
    >>> optimizer.step()
    >>> picture.save("smoother.limn")
    """
    fit = source if isinstance(source, fitting.Fit) else fitting.load(source, "cpu")
    device = default_device() if device is None else device
    if fit._native.slices:
        return VolumeField(fit).to(device)
    kinds: dict[str, type[Picture]] = {
        "splats": SplatPicture,
        "triangles": TrianglePicture,
        "field": FieldPicture,
        "pixels": PixelPicture,
    }
    kind = WavePicture if fit.config["model"].get("kernel") == "gabor" else kinds[fit.model]
    return kind(fit).to(device)
