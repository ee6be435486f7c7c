import pytest
import torch
from tensors import assert_near, leaf

import limn.torch

GRID = {"otype": "DenseGrid", "n_levels": 2, "base_resolution": 4, "per_level_scale": 2}


def plain_grid(x, table, is_smooth):
    """GRID in 2D, from PyTorch's own operations."""
    features, first = [], 0
    for side in (4, 8):
        position = x * (side - 1) + 0.5
        cell, t = position.floor().long(), position.frac()
        t = t * t * (3 - 2 * t) if is_smooth else t
        total = 0
        for corner in torch.tensor([[0, 0], [0, 1], [1, 0], [1, 1]]):
            entry = ((cell + corner) * torch.tensor([1, side])).sum(1) % side**2
            weight = torch.where(corner == 1, t, 1 - t).prod(1, keepdim=True)
            total = total + weight * table.view(-1, 2)[first + entry]
        features.append(total)
        first += side**2
    return torch.cat(features, 1)


def eikonal_gradients(function, x, params):
    y = function(x)
    (slope,) = torch.autograd.grad(y.sin().sum(), x, create_graph=True)
    loss = (slope.norm(dim=1) - 1).square().sum() + y.square().sum()
    return torch.autograd.grad(loss, (x, params))


def compare_eikonal(module, plain, device, tolerance):
    torch.nn.init.uniform_(module.params, -0.5, 0.5)
    x = leaf(torch.rand(40, 2), device)
    exact = [each.detach().cpu().double().requires_grad_() for each in (x, module.params)]
    expected = eikonal_gradients(lambda points: plain(points, exact[1]), *exact)
    for pair in zip(eikonal_gradients(module, x, module.params), expected, strict=True):
        assert_near(*pair, tolerance)


@pytest.mark.parametrize("kind", ["Linear", "Smoothstep"])
def test_the_double_backward_of_a_grid(device, kind):
    grid = limn.torch.Encoding(2, {**GRID, "interpolation": kind}, device=device)
    compare_eikonal(grid, lambda x, table: plain_grid(x, table, kind != "Linear"), device, 1e-4)


ACTIVATIONS = ["None", "ReLU", "LeakyReLU", "SiLU", "Exponential", "Sine", "Sigmoid", "Tanh"]


@pytest.mark.parametrize("activation", [*ACTIVATIONS, "Squareplus", "Softplus"])
def test_a_gradient_is_the_same_with_a_graph(device, activation):
    config = {"n_neurons": 16, "n_hidden_layers": 1, "activation": activation}
    network = limn.torch.Network(3, 2, {**config, "output_activation": activation}, device=device)
    x = leaf(torch.rand(9, 3), device)
    both = [
        torch.autograd.grad(network(x).sum(), (x, network.params), create_graph=graph)
        for graph in (True, False)
    ]
    for pair in zip(*both, strict=True):
        assert_near(*pair, 1e-2 if device.type == "cuda" else 1e-5)


def test_the_double_backward_of_a_field(device):
    network = {"n_neurons": 16, "n_hidden_layers": 1, "activation": "Softplus"}
    field = limn.torch.NetworkWithInputEncoding(2, 1, GRID, network, device=device)

    def plain(x, params):
        first, last = params[:512].view(2, 16, 16)
        hidden = plain_grid(x, params[512:], False) @ first[:, :4].T
        return torch.nn.functional.softplus(hidden, beta=10) @ last[:1].T

    compare_eikonal(field, plain, device, 1e-2 if device.type == "cuda" else 1e-4)


def test_a_field_applied_twice_counts_each_path_once(device):
    network = limn.torch.Network(2, 2, {"n_neurons": 16, "activation": "Tanh"}, device=device)
    x = torch.rand(9, 2, device=device)
    both = [
        torch.autograd.grad(network(network(x)).sum(), network.params, create_graph=graph)[0]
        for graph in (True, False)
    ]
    assert_near(*both, 1e-2)


def test_the_double_backward_of_the_grid_encoder_is_linear_in_its_table(device):
    encoder = limn.torch.GridEncoder(3, 3, 2, 20, base_resolution=4).to(device)
    torch.nn.init.normal_(encoder.embeddings)
    x = leaf(torch.rand(30, 3) * 5 - 2.5, device)
    total = torch.autograd.grad(encoder(x, 2).sum(), x, create_graph=True)[0].cos().detach()
    along = (torch.autograd.grad(encoder(x, 2).sum(), x, create_graph=True)[0] * total).sum()
    along.backward()
    assert_near((encoder.embeddings.grad * encoder.embeddings).sum(), along, 1e-4)


def test_anything_else_refuses_a_double_backward(device):
    faces = torch.tensor([[0, 1, 2]], device=device)
    for function in [
        lambda x: limn.torch.gaussiansplatting_render(x, x[:, :2], x, (4, 4)),
        lambda x: limn.torch.sigmoid_alpha_blend(x[None, None], x[None, None].long(), 1),
        lambda x: limn.torch.soft_silhouette(x, faces, 8),
        limn.torch.OperatorModule(limn.Operator("gamma", (3, 3))),
        limn.torch.Encoding(3, {"otype": "OneBlob"}, device=device),
        limn.torch.Encoding(3, {"otype": "SphericalHarmonics"}, device=device),
    ]:
        x = leaf(torch.rand(3, 3), device)
        (slope,) = torch.autograd.grad(function(x).sum(), x, create_graph=True)
        with pytest.raises((NotImplementedError, limn.Error), match="no double backward"):
            (slope + x).sum().backward()


def test_gradcheck_of_the_blend(device):
    distances = torch.randn(2, 3, 2, 4, dtype=torch.float64, device=device, requires_grad=True)
    faces = torch.randint(-1, 2, distances.shape, device=device)
    assert torch.autograd.gradcheck(limn.torch.sigmoid_alpha_blend, (distances, faces, 0.7))
