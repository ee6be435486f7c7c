"""PyTorch3D's sigmoid blend, alone and behind a rasteriser."""

import math
import weakref
from typing import Any

import torch
from torch import Tensor

from limn._arguments import Size, height_and_width
from limn.torch._bridge import (
    as_float32,
    final,
    fresh_like,
    kernel,
    needs_gradient,
    record,
    renderers,
    require_tensor,
    share,
    stream_of,
    wrong_shape,
)


def _blank_alphas(distances: Tensor, *_: Any) -> Tensor:
    return distances.new_empty(distances.shape[:3])


def _blank_gradient(tensor: Tensor, *_: Any) -> Tensor:
    return fresh_like(tensor)


@kernel(_blank_alphas)
def blend_forward(distances: Tensor, faces: Tensor, sigma: float) -> Tensor:
    alphas = _blank_alphas(distances)
    run = renderers().blend if alphas.dtype == torch.float32 else renderers().blend_doubles
    run(
        stream_of(alphas),
        share(distances.contiguous()),
        share(faces.contiguous()),
        sigma,
        share(alphas),
    )
    return alphas


@kernel(_blank_gradient)
def blend_backward(
    distances: Tensor, faces: Tensor, sigma: float, alphas: Tensor, gradient: Tensor
) -> Tensor:
    result = fresh_like(distances)
    native = renderers()
    run = native.blend_backward if alphas.dtype == torch.float32 else native.blend_doubles_backward
    fragments = share(distances.contiguous()), share(faces.contiguous())
    run(
        stream_of(alphas),
        *fragments,
        sigma,
        share(alphas),
        share(gradient.contiguous()),
        share(result),
    )
    return result


class _Blend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, distances: Tensor, faces: Tensor, sigma: float) -> Tensor:
        alphas = blend_forward(distances, faces, sigma)
        ctx.save_for_backward(distances, faces, alphas)
        ctx.sigma = sigma
        return alphas

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        distances, faces, alphas = ctx.saved_tensors
        result = blend_backward(distances, faces, ctx.sigma, alphas, gradient)
        return final("sigmoid_alpha_blend", result, distances, gradient), None, None


def _require_indices(name: str, indices: Tensor) -> None:
    if indices.dtype not in (torch.int64, torch.int32):
        raise TypeError(f"{name} must be int64 or int32, not {indices.dtype}")


def sigmoid_alpha_blend(distances: Tensor, pix_to_face: Tensor, sigma: float) -> Tensor:
    """1 - the product of (1 - sigmoid(-distance / sigma)) over each pixel's K faces.

    Both tensors are (N, H, W, K), a negative face marks an empty slot, and the result is (N, H, W).
    It also takes float64.

    >>> faces = torch.tensor([[[[4, -1, 7]]]])
    >>> limn.torch.sigmoid_alpha_blend(torch.zeros(1, 1, 1, 3), faces, 1e-4)
    tensor([[[0.7500]]])
    """
    require_tensor("distances", distances)
    require_tensor("pix_to_face", pix_to_face, distances, "distances")
    _require_indices("pix_to_face", pix_to_face)
    if distances.dtype != torch.float64:
        distances = as_float32("distances", distances)
    if distances.dim() != 4:
        raise wrong_shape("distances", distances, "NHWK")
    if pix_to_face.shape != distances.shape:
        raise wrong_shape("pix_to_face", pix_to_face, distances.shape)
    arguments = distances, pix_to_face.long(), float(sigma)
    alphas: Tensor = (
        record(_Blend, *arguments) if needs_gradient(distances) else blend_forward(*arguments)
    )
    return alphas


# By the id of a tensor of faces: its version and the count of vertices when it was last checked.
_checked_faces: dict[int, tuple[int, int]] = {}


def _check_faces(faces: Tensor, vertex_count: int) -> None:
    """Checking waits for the GPU, so it is done once for each tensor, and never in a graph."""
    stamp = (0 if faces.is_inference() else faces._version, vertex_count)
    if _checked_faces.get(id(faces)) == stamp or faces.numel() == 0:
        return
    if faces.is_cuda and torch.cuda.is_current_stream_capturing():
        return
    for index in map(int, torch.aminmax(faces)):
        if not -1 <= index < vertex_count:
            raise ValueError(
                f"faces holds the index {index}, and there are {vertex_count} vertices"
            )
    if id(faces) not in _checked_faces:
        weakref.finalize(faces, _checked_faces.pop, id(faces))
    _checked_faces[id(faces)] = stamp


def _blank_silhouette(
    vertices: Tensor, faces: Tensor, height: int, width: int, *_: float
) -> Tensor:
    return vertices.new_empty((*vertices.shape[:-2], height, width))


@kernel(_blank_silhouette)
def silhouette_forward(
    vertices: Tensor, faces: Tensor, height: int, width: int, sigma: float, blur: float
) -> Tensor:
    _check_faces(faces, vertices.shape[-2])
    alpha = _blank_silhouette(vertices, faces, height, width)
    mesh = share(vertices.contiguous()), share(faces.int().contiguous())
    renderers().silhouette(stream_of(alpha), *mesh, sigma, blur, share(alpha))
    return alpha


@kernel(_blank_gradient)
def silhouette_backward(
    vertices: Tensor, faces: Tensor, sigma: float, blur: float, alpha: Tensor, gradient: Tensor
) -> Tensor:
    result = fresh_like(vertices)
    mesh = share(vertices.contiguous()), share(faces.int().contiguous())
    renderers().silhouette_backward(
        stream_of(alpha),
        *mesh,
        sigma,
        blur,
        share(alpha),
        share(gradient.contiguous()),
        share(result),
    )
    return result


class _Silhouette(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        vertices: Tensor,
        faces: Tensor,
        height: int,
        width: int,
        sigma: float,
        blur: float,
    ) -> Tensor:
        alpha = silhouette_forward(vertices, faces, height, width, sigma, blur)
        ctx.save_for_backward(vertices, faces, alpha)
        ctx.sigma, ctx.blur = sigma, blur
        return alpha

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        vertices, faces, alpha = ctx.saved_tensors
        result = silhouette_backward(vertices, faces, ctx.sigma, ctx.blur, alpha, gradient)
        return final("soft_silhouette", result, vertices, gradient), None, None, None, None, None


def soft_silhouette(
    vertices: Tensor,
    faces: Tensor,
    image_size: Size = 256,
    sigma: float = 1e-4,
    blur_radius: float | None = None,
) -> Tensor:
    """PyTorch3D's rasteriser and then its blend, with no limit on the faces at a pixel.

    Args:
        vertices: (*, V, 2) or (*, V, 3), in PyTorch3D's NDC: x points left, y up, and the shorter
            side spans -1 to 1. A face with a corner at z <= 0 is left out.
        faces: (F, 3) for the whole batch, or (*, F, 3). Rows of -1 are padding.
        image_size: One side, or the height and the width. The result is (*, height, width).
        sigma: The sigmoid's width, as a squared distance.
        blur_radius: A face adds nothing beyond it; by default, where it would add 1e-4.

    >>> corners = torch.tensor([[-1.0, -1.0], [1.0, -1.0], [0.0, 1.0]])
    >>> alpha = limn.torch.soft_silhouette(corners, torch.tensor([[0, 1, 2]]), 64)
    >>> round(float(alpha.mean()), 2)
    0.5
    """
    vertices = as_float32("vertices", vertices)
    require_tensor("faces", faces, vertices, "vertices")
    _require_indices("faces", faces)
    if vertices.dim() < 2 or vertices.shape[-1] not in (2, 3):
        raise wrong_shape("vertices", vertices, ("*", "V", "2 or 3"))
    batch = vertices.shape[:-2]
    if faces.dim() < 2 or faces.shape[-1] != 3 or (faces.dim() > 2 and faces.shape[:-2] != batch):
        raise wrong_shape("faces", faces, (*batch, "F", 3))
    height, width = height_and_width("image_size", image_size)
    blur = math.log(1 / 1e-4 - 1) * sigma if blur_radius is None else blur_radius
    arguments = vertices, faces, height, width, float(sigma), float(blur)
    alpha: Tensor = (
        record(_Silhouette, *arguments)
        if needs_gradient(vertices)
        else silhouette_forward(*arguments)
    )
    return alpha
