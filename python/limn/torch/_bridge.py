"""How tensors reach limn's kernels, and how those show to autograd and to the compiler."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

from limn import _limn

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

is_compiling: Callable[[], bool] = (
    getattr(getattr(torch, "compiler", None), "is_compiling", None) or torch._utils.is_compiling
)

# The public way to the current stream takes several microseconds.
_raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None) or (
    lambda index: torch.cuda.current_stream(index).cuda_stream
)

share: Callable[[Tensor], Any] = to_dlpack


def share_strided(tensor: Tensor) -> Any:
    """The imaginary part of a conjugate is a view that only says that it is negated."""
    return to_dlpack(tensor.resolve_neg() if tensor.is_neg() else tensor)


def stream_of(tensor: Tensor) -> int:
    """On the CPU, that is the number of threads."""
    return int(_raw_stream(tensor.get_device())) if tensor.is_cuda else torch.get_num_threads()


def default_device() -> torch.device:
    return torch.device("cuda" if _limn.WITH_CUDA and torch.cuda.is_available() else "cpu")


# Modules hold only the text that names one of these, so they pickle and copy as any other.
native_encoding = functools.lru_cache(maxsize=256)(_limn.Encoding)
native_field = functools.lru_cache(maxsize=256)(_limn.Field)
renderers = functools.cache(_limn.Renderers)


def free_temporary_memory() -> None:
    """Frees the kernels' working memory, but for what CUDA graphs use. It comes back as needed."""
    native_encoding.cache_clear()
    native_field.cache_clear()
    renderers.cache_clear()


def _refuse_tracing() -> None:
    if torch._C._get_tracing_state():
        raise NotImplementedError("torch.jit.trace cannot see limn's kernels; use torch.compile")


def untraced(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """torch.compile breaks its graph round such a function."""

    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if not is_compiling():
            _refuse_tracing()
        chosen = torch._dynamo.disable(function) if is_compiling() else function
        result: Result = chosen(*arguments, **keywords)
        return result

    return call


def kernel(
    blank: Callable[..., Any],
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Makes a function one node of a compiled graph. `blank` gives its results with no values.

    Outside the compiler it is called directly, since PyTorch's dispatcher takes longer than most
    of these kernels.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        if not hasattr(torch.library, "custom_op"):  # before PyTorch 2.4
            return untraced(function)
        node = torch.library.custom_op(f"limn::{function.__name__}", function, mutates_args=())
        node.register_fake(blank)

        def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            if is_compiling():
                result: Result = node(*arguments, **keywords)
                return result
            _refuse_tracing()
            return function(*arguments, **keywords)

        return call

    return decorate


def record(function: type[torch.autograd.Function], *arguments: Any) -> Any:
    """`function.apply`, less its Python half, which serves torch.func and is a third of a call."""
    if is_compiling() or torch._C._are_functorch_transforms_active():
        return function.apply(*arguments)
    return super(torch.autograd.Function, function).apply(*arguments)  # type: ignore[misc]


def fresh_like(tensor: Tensor, is_wanted: bool = True) -> Tensor:
    """Contiguous, whatever the strides of `tensor`. It is empty if it is not wanted."""
    return tensor.new_empty(tensor.shape if is_wanted else 0)


def require_tensor(
    name: str, tensor: Tensor, like: Tensor | None = None, like_name: str = ""
) -> None:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")
    if like is not None:
        if tensor.device != like.device:
            raise ValueError(f"{name} is on {tensor.device}, and {like_name} on {like.device}")
    elif not (tensor.is_cuda or tensor.device.type == "cpu"):
        raise ValueError(f"{name} must be on the CPU or on a CUDA device, not on {tensor.device}")


def as_float32(
    name: str, tensor: Tensor, like: Tensor | None = None, like_name: str = ""
) -> Tensor:
    """Widens what autocast has narrowed, and checks that it lies on the device of `like`."""
    require_tensor(name, tensor, like, like_name)
    if tensor.dtype is torch.float32:
        return tensor
    if tensor.dtype not in (torch.float16, torch.bfloat16):
        raise TypeError(f"{name} must be float32, float16 or bfloat16, not {tensor.dtype}")
    return tensor.float()


def wrong_shape(name: str, tensor: Tensor, expected: Sequence[int | str]) -> ValueError:
    sides = ", ".join(map(str, expected))
    return ValueError(f"{name} must have the shape ({sides}), not {tuple(tensor.shape)}")


def needs_gradient(*tensors: Tensor) -> bool:
    if torch.is_grad_enabled():
        for tensor in tensors:
            if tensor.requires_grad:
                return True
    return forward_ad._current_level >= 0  # so that autograd refuses a tangent, and drops none


class _Refusal(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, name: str, gradient: Tensor, *sources: Tensor) -> Tensor:
        ctx.what = name
        return gradient.detach()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> None:
        raise NotImplementedError(f"{ctx.what} has no double backward")


def final(name: str, gradient: Tensor, *sources: Tensor) -> Tensor:
    """Marks a gradient that cannot be differentiated, so that trying fails and does not give 0."""
    if not needs_gradient(*sources):
        return gradient
    marked: Tensor = _Refusal.apply(name, gradient, *sources)
    return marked
