"""The saved field of a mesh or of a volume, as a PyTorch module."""

import torch
from torch import Tensor

from limn import fitting
from limn.torch._bridge import wrong_shape
from limn.torch._picture import _tensor
from limn.torch.fields import NetworkWithInputEncoding


class VolumeField(torch.nn.Module):
    """Maps points of shape (*, 3) to values of shape (*), with the channels last if it has several.

    For a mesh, the points are in its own coordinates, and the values are signed distances. For a
    volume, they are as in `Fit.evaluate`. The points get gradients, of the second order too.

    Attributes:
        field: The `NetworkWithInputEncoding`.
        bounds: The lowest and the highest corner of the box in which it was trained.
    """

    bounds: Tensor
    corners: Tensor

    def __init__(self, fit: fitting.Fit) -> None:
        super().__init__()
        config, exported = fit.config, fit.arrays()
        if fit.model != "field" or "knee" in exported:
            raise ValueError(
                "of a volume's fits, only a field with a linear tone is a module; "
                "use the fit's evaluate or arrays"
            )
        self.field = NetworkWithInputEncoding(
            3, int(exported["channels"][0]), config["encoding"], config["network"], device="cpu"
        )
        self.field.load_state_dict({"params": _tensor(exported["params"])})
        whole = torch.tensor([(0, 0, 0), fit.shape[2::-1]], dtype=torch.float32)
        self.register_buffer(
            "bounds", _tensor(exported["bounds"]) if "bounds" in exported else whole
        )
        self.register_buffer("corners", _tensor(exported["corners"]))
        self.low, self.high = map(float, exported.get("range", (0, 1)))

    def forward(self, points: Tensor) -> Tensor:
        if points.shape[-1:] != (3,):
            raise wrong_shape("points", points, ("*", 3))
        fractions = (points - self.bounds[0]) / (self.bounds[1] - self.bounds[0])
        inputs = self.corners[0] + fractions * (self.corners[1] - self.corners[0])
        values: Tensor = self.low + (self.high - self.low) * self.field(inputs)
        return values.squeeze(-1)
