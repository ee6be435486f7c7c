"""Volumes from NumPy and from PyTorch."""

import pickle

import numpy as np
import pytest
import torch

import limn
import limn.torch

Z, Y, X = np.mgrid[:8, :14, :14]
BALL = (np.hypot(np.hypot(X - 7, Y - 6), 1.5 * (Z - 4)) < 4.5).astype(np.float32)


def test_a_volume_is_fitted_saved_and_evaluated(tmp_path):
    fit = limn.fit(BALL, axes="zyx", steps=150)
    assert fit.shape == BALL.shape
    fit.save(tmp_path / "a.limn")
    again = limn.load(tmp_path / "a.limn")
    assert abs(again.render() - BALL).mean() < 0.01
    points = np.stack([X, Y, Z], -1) + 0.5
    np.testing.assert_allclose(again.evaluate(points), again.render(), atol=5e-3)


def test_a_cone_beam_scan_is_reconstructed():
    scan = pickle.loads(pickle.dumps(limn.Operator("conebeam:angles=10", BALL.shape, axes="zyx")))
    fit = limn.fit(scan(BALL), operator=scan)
    assert abs(fit.render() - BALL).mean() < 0.01


def test_an_ambiguous_shape_is_refused():
    with pytest.raises(ValueError, match="axes"):
        limn.Operator("blur", (8, 14, 14))


@pytest.mark.parametrize("spec", ["conebeam:angles=4", "radon:angles=4", "blur", "downsample"])
def test_pytorch_gets_the_transpose_as_its_gradient(spec, device):
    operator = limn.Operator(spec, BALL.shape, axes="zyx")
    volumes = torch.tensor(np.stack([BALL, 1 - BALL]), device=device, requires_grad=True)
    measured = limn.torch.OperatorModule(operator)(volumes)
    np.testing.assert_allclose(measured[0].detach().cpu(), operator(BALL), atol=1e-5)
    (measured**2).sum().backward()
    assert (volumes.grad * volumes).sum().item() == pytest.approx(
        2 * (measured**2).sum().item(), 1e-4
    )


def test_a_meshs_file_is_fitted_and_its_surface_saved(tmp_path):
    corners = "v 0 0 0\nv 2 0 0\nv 0 2 0\nv 0 0 2\n"
    (tmp_path / "a.obj").write_text(corners + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    fit = limn.fit(tmp_path / "a.obj", steps=80, settings={"model.batch_size": 2048})
    fit.save(tmp_path / "b.obj")
    lines = (tmp_path / "b.obj").read_text().splitlines()
    vertices = np.array([line.split()[1:] for line in lines if line[0] == "v"], float)
    off = np.minimum(abs(vertices).min(1), abs(vertices.sum(1) - 2))
    assert np.median(off) < 0.03


CORNERS = np.array([[0, 0, 0], [2, 0, 0], [0, 2, 0], [0, 0, 2]]) + np.array([10.0, -5, 3])
FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
FLOOR = CORNERS[0] + np.random.default_rng(0).uniform([0.3, 0.3, 0], [0.7, 0.7, 0], (99, 3))


@pytest.fixture(scope="module")
def tetrahedron():
    # A fit on the CPU repeats exactly, and the slope of so short a fit varies from one to the next.
    return limn.fit((CORNERS, FACES), steps=200, device="cpu", settings={"model.batch_size": 4096})


def test_vertices_and_faces_are_fitted_in_their_own_coordinates(tetrahedron):
    assert tetrahedron.surface_scores().iou > 0.97
    for height in (-0.05, 0.05):
        points = FLOOR + np.array([0, 0, height])
        assert tetrahedron.distance(points).mean() == pytest.approx(-height, abs=0.01)
    vertices, faces = tetrahedron.surface(48)
    a, b, c = (vertices - CORNERS[0])[faces].transpose(1, 0, 2)
    assert (a * np.cross(b, c)).sum() / 6 == pytest.approx(8 / 6, rel=0.05)


def test_a_meshs_field_is_a_module_with_gradients_to_its_points(tetrahedron, tmp_path, device):
    tetrahedron.save(tmp_path / "a.limn")
    field = limn.torch.load(tmp_path / "a.limn", device)
    points = torch.tensor(FLOOR, dtype=torch.float32, device=device, requires_grad=True)
    distances = field(points)
    np.testing.assert_allclose(distances.detach().cpu(), tetrahedron.distance(FLOOR), atol=2e-3)
    (normals,) = torch.autograd.grad(distances.sum(), points, create_graph=True)
    np.testing.assert_allclose(normals.detach().cpu().mean(0), [0, 0, -1], atol=0.15)
    (normals.norm(dim=1) - 1).square().mean().backward()
    assert field.field.params.grad.abs().sum() > 0


def test_a_packed_mesh_keeps_its_coordinates(tetrahedron, tmp_path):
    bounds = tetrahedron.arrays()["bounds"]
    tetrahedron.save(tmp_path / "a.lmz")
    np.testing.assert_array_equal(limn.torch.load(tmp_path / "a.lmz", "cpu").bounds, bounds)
    packed = limn.load(tmp_path / "a.lmz")
    with pytest.raises(limn.UsageError, match="score the checkpoint"):
        packed.surface_scores()
    for name in ("b.limn", "b.lmz"):
        packed.save(tmp_path / name)
        assert abs(limn.load(tmp_path / name).distance(FLOOR)).mean() < 0.02


@pytest.mark.parametrize("load", [limn.load, limn.torch.load])
@pytest.mark.parametrize("model", ["field", "pixels"])
def test_a_volumes_arrays_are_refused_with_a_cure(load, model, tmp_path):
    fit = limn.fit(BALL, axes="zyx", model=model, steps=30)
    fit.save(tmp_path / "a.npz")
    with pytest.raises(ValueError, match=r"of a volume.*\.limn"):
        load(tmp_path / "a.npz")


def test_a_reconstruction_is_not_saved_in_its_measurements_depth(tmp_path):
    scan = limn.Operator("radon:angles=20", BALL.shape, axes="zyx")
    sums = scan(BALL)
    fit = limn.fit(np.round(sums * 255 / sums.max()).astype(np.uint8), operator=scan)
    fit.save(tmp_path / "a.nrrd")
    saved = (tmp_path / "a.nrrd").read_bytes()
    assert saved.endswith(fit.render().tobytes())


def test_a_volumes_field_is_a_module(device):
    fit = limn.fit(500 * BALL - 100, axes="zyx", steps=30)
    points = np.stack([X, Y, Z], -1) + 0.5
    values = limn.torch.load(fit, device)(torch.tensor(points, dtype=torch.float32, device=device))
    np.testing.assert_allclose(values.detach().cpu(), fit.render(), atol=2)


@pytest.mark.parametrize(
    ("mesh", "cause"),
    [
        (limn.Mesh(CORNERS, FACES + 1), "from 0 to 3"),
        (limn.Mesh(CORNERS, 1.0 * FACES), "integers"),
        ((CORNERS[:, :2], FACES), r"\(V, 3\)"),
        ((CORNERS, FACES[:0]), "no faces"),
    ],
)
def test_a_malformed_mesh_is_refused(mesh, cause):
    with pytest.raises((ValueError, limn.Error), match=cause):
        limn.fit(mesh, steps=1)
