"""ODL's wrappers, for limn's operators and for ODL's own."""

from typing import Any

import torch
from torch import Tensor

from limn.operators import _BY_KEY, Operator, batch_axes
from limn.torch import _odl
from limn.torch._bridge import (
    as_float32,
    final,
    kernel,
    needs_gradient,
    record,
    require_tensor,
    share,
    stream_of,
)


def _blank_measurement(key: str, x: Tensor) -> Tensor:
    kernels = _BY_KEY[key]
    return x.new_empty(batch_axes("x", x.shape, kernels.domain) + kernels.range)


_compiled: set[object] = set()  # a graph may outlive its operators


def _traced_measurement(key: str, x: Tensor) -> Tensor:
    _compiled.add(_BY_KEY[key])
    return _blank_measurement(key, x)


def _blank_gradient(key: str, x: Tensor | None, gradient: Tensor) -> Tensor:
    kernels = _BY_KEY[key]
    batch = gradient.shape[: gradient.dim() - len(kernels.range)]
    return gradient.new_empty((*batch, *kernels.domain))


@kernel(_traced_measurement)
def operator_forward(key: str, x: Tensor) -> Tensor:
    y = _blank_measurement(key, x)
    _BY_KEY[key].apply(stream_of(x), share(x.contiguous()), share(y))
    return y


@kernel(_blank_gradient)
def operator_backward(key: str, x: Tensor | None, gradient: Tensor) -> Tensor:
    result = _blank_gradient(key, x, gradient)
    point = None if x is None else share(x.contiguous())
    _BY_KEY[key].pull_back(stream_of(result), point, share(gradient.contiguous()), share(result))
    return result


def _apply(operator: Any, x: Tensor) -> Tensor:
    if isinstance(operator, Operator):
        return operator_forward(operator._key, as_float32("x", x))
    _require_operator(operator)
    require_tensor("x", x)
    return _odl.apply(operator, x)


def _require_operator(operator: Any) -> None:
    if not hasattr(operator, "domain") or not hasattr(operator, "is_linear"):
        kind = type(operator).__name__
        raise TypeError(f"operator must be a limn.Operator or an odl.Operator, not {kind}")


class OperatorFunction(torch.autograd.Function):
    """`apply(operator, x)` takes a `limn.Operator` or an `odl.Operator`, and any leading axes.

    limn's own stay on the tensor's device. The gradient is the true one in any weighted space.

    >>> x = torch.ones(4, 6, requires_grad=True)
    >>> cube = limn.Operator("gamma:gamma=3", (4, 6))
    >>> limn.torch.OperatorFunction.apply(cube, x).sum().backward()
    >>> round(float(x.grad[0, 0]), 3)
    3.0
    """

    @staticmethod
    def forward(ctx: Any, operator: Any, input_tensor: Tensor) -> Tensor:
        y = _apply(operator, input_tensor)
        ctx.operator = operator
        if not (isinstance(operator, Operator) and operator.is_linear):
            ctx.save_for_backward(input_tensor)
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        operator, saved = ctx.operator, ctx.saved_tensors
        if isinstance(operator, Operator):
            result = operator_backward(operator._key, saved[0].float() if saved else None, gradient)
        else:
            result = _odl.pull_back(operator, saved[0].detach(), gradient.detach())
        return None, final("OperatorFunction", result, gradient, *saved)


class OperatorModule(torch.nn.Module):
    """An operator as a layer, which takes (*, *operator.domain.shape).

    >>> scan = limn.torch.OperatorModule(limn.Operator("radon:angles=30,detectors=48", (32, 32)))
    >>> scan(torch.rand(8, 1, 32, 32)).shape
    torch.Size([8, 1, 30, 48])
    """

    def __init__(self, operator: Any) -> None:
        super().__init__()
        _require_operator(operator)
        self.operator = operator

    def forward(self, x: Tensor) -> Tensor:
        require_tensor("x", x)
        arguments = self.operator, x
        y: Tensor = (
            record(OperatorFunction, *arguments) if needs_gradient(x) else _apply(*arguments)
        )
        return y

    def extra_repr(self) -> str:
        domain, measured = map(_odl.shape_of, (self.operator.domain, self.operator.range))
        return f"{type(self.operator).__name__}, {domain} -> {measured}"
