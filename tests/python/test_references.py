"""The originals' own outputs, through the modules that stand in for them."""

import pytest
import torch
from tensors import assert_near, leaf, pattern

import limn.torch


def check_tiny_cuda_nn(module, case, device):
    assert module.n_output_dims == case["output_width"]
    params = pattern(case["params"], case["n_params"]) if case["n_params"] else torch.zeros(0)
    module.load_state_dict({"params": params})
    x = leaf(case["input"], device)
    y = module(x)
    y.backward(pattern(case["output_grad"], *y.shape).to(y))
    for name, actual in [("output", y), ("input_grad", x.grad)]:
        if name in case:
            assert_near(actual, case[name], case["tolerance"], (case["name"], name))
    if summary := case.get("params_grad"):
        gap = module.params.grad.cpu()[summary["index"]] - torch.tensor(summary["value"])
        assert gap.abs().max() <= case["tolerance"] * summary["max_abs"], case["name"]


def test_encodings(reference, device):
    for case in reference("tiny-cuda-nn")["encodings"]:
        module = limn.torch.Encoding(case["n_input_dims"], case["encoding"], device=device)
        check_tiny_cuda_nn(module, case, device)


def test_networks(reference, device):
    for case in reference("tiny-cuda-nn")["networks"]:
        sizes = case["n_input_dims"], case["n_output_dims"]
        if case["encoding"] == {"otype": "Identity"}:
            module = limn.torch.Network(*sizes, case["network"])
        else:
            module = limn.torch.NetworkWithInputEncoding(*sizes, case["encoding"], case["network"])
        check_tiny_cuda_nn(module.to(device), case, device)


def test_grid_encoder(reference, device):
    for case in reference("grid-encoder")["cases"]:
        encoder = limn.torch.GridEncoder(**case["config"]).to(device)
        assert encoder.offsets.tolist() == case["offsets"]
        assert encoder.per_level_scale == pytest.approx(case["level_growth"])
        table = pattern(case["embeddings"], case["offsets"][-1], encoder.lvl_channels)
        encoder.load_state_dict({"embeddings": table, "offsets": torch.tensor(case["offsets"])})
        x = leaf(case["input"], device)
        y = encoder(x, bound=case["bound"])
        y.backward(pattern(case["output_grad"], len(x), encoder.output_dim).to(device))
        sparse = case["embeddings_grad"]
        dense = torch.zeros_like(table).put_(
            torch.tensor(sparse["index"]), torch.tensor(sparse["value"])
        )
        pairs = [
            (y, case["output"]),
            (x.grad, case["input_grad"]),
            (encoder.embeddings.grad, dense),
        ]
        for actual, expected in pairs:
            assert_near(actual, expected, case["tolerance"], case["name"])


def test_splats(reference, device):
    for case in reference("gsasr-splat")["cases"]:
        splats = {name: leaf(case[name], device) for name in ("sigmas", "coords", "colors")}
        size = case["height"], case["width"], 3
        picture = limn.torch.gaussiansplatting_render(**splats, image_size=size, dmax=case["dmax"])
        picture.backward(pattern(case["image_grad"], *picture.shape).to(device))
        assert_near(picture, case["image"], case["tolerance"], case["name"])
        for name, values in splats.items():
            assert_near(values.grad, case[f"{name}_grad"], case["tolerance"], case["name"])


def test_blend(reference, device):
    for case in reference("alpha-blend")["cases"]:
        distances = leaf(case["distances"], device)
        faces = torch.tensor(case["pix_to_face"], device=device)
        alphas = limn.torch.sigmoid_alpha_blend(distances, faces, case["sigma"])
        alphas.backward(torch.tensor(case["alphas_grad"], device=device))
        assert_near(alphas, case["alphas"], case["tolerance"], case["name"])
        assert_near(distances.grad, case["distances_grad"], case["tolerance"], case["name"])


def test_the_silhouette_is_a_plain_rasteriser_and_then_the_blend(device):
    vertices, faces = leaf(torch.rand(9, 2) * 2 - 1, device), torch.randperm(9).view(3, 3)
    padded = torch.cat([faces, -torch.ones_like(faces)]).to(device)
    alpha = limn.torch.soft_silhouette(vertices, padded, (12, 18), 0.01, blur_radius=100)

    y, x = (((side - 1) / 2 - torch.arange(side)) / 6 for side in (12, 18))
    starts = vertices.cpu().double()[faces]
    sides = starts.roll(-1, 1) - starts
    offsets = torch.cartesian_prod(y, x).flip(1).view(12, 18, 1, 1, 2) - starts
    along = ((offsets * sides).sum(-1) / sides.square().sum(-1)).clamp(0, 1)
    squares = (offsets - along[..., None] * sides).square().sum(-1).amin(-1)
    turns = (sides[..., 0] * offsets[..., 1] - sides[..., 1] * offsets[..., 0]).sign().sum(-1)
    distances = torch.where(turns.abs() == 3, -squares, squares)[None]
    plain = limn.torch.sigmoid_alpha_blend(distances, torch.zeros_like(distances).long(), 0.01)[0]
    assert_near(alpha, plain, 1e-4)
    gradients = [torch.autograd.grad(each.square().sum(), vertices)[0] for each in (alpha, plain)]
    assert_near(*gradients, 1e-3)
