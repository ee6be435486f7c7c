import math

import torch


def assert_near(actual, expected, tolerance, note=""):
    """Relative to the largest expected value."""
    expected = torch.as_tensor(expected).detach().cpu().double()
    assert actual.shape == expected.shape, note
    gap = (actual.detach().cpu().double() - expected).abs()
    assert (gap <= tolerance * expected.abs().amax() if gap.numel() else gap).all(), (
        note,
        gap.max(),
    )


def pattern(spec, *shape):
    """The sequence that the reference files name by an amplitude and a salt."""
    k = torch.arange(math.prod(shape)) + spec["salt"]
    return (spec["amplitude"] * ((31 * k * k + 17 * k) % 257 - 128) / 128).reshape(shape)


def leaf(values, device):
    return torch.as_tensor(values, dtype=torch.float32).to(device).requires_grad_()
