import copy
import gc
import pickle

import numpy as np
import pytest
import torch
from tensors import assert_near, leaf

import limn
from limn.torch import OperatorFunction, OperatorModule


@pytest.mark.parametrize(
    "operator",
    [
        limn.Operator("radon", (9, 12), angles=[0, 33, 100]),
        limn.Operator("blur+downsample", (9, 12, 3), kernel=np.arange(6).reshape(2, 3)),
        limn.Operator("mask", (9, 12), mask=np.eye(9, 12)),
    ],
    ids=repr,
)
def test_the_gradient_of_a_linear_operator_is_its_adjoint(operator, device):
    x = leaf(torch.randn(2, 3, *operator.domain.shape), device)
    y = OperatorFunction.apply(operator, x)
    assert_near(y, operator(x.detach().cpu().numpy()), 1e-5)
    pull = torch.randn_like(y)
    y.backward(pull)
    assert_near(x.grad, operator.adjoint(pull.cpu().numpy()), 1e-5)
    assert_near((x.grad * x).sum(), (y * pull).sum(), 1e-3)


def test_a_copy_keeps_what_the_file_held(tmp_path):
    np.save(tmp_path / "k.npy", np.float32([[1, 2, 5]]))
    blur = limn.Operator(f"blur:file={tmp_path}/k.npy", (4, 4))
    (tmp_path / "k.npy").unlink()
    pickled, expected = pickle.dumps(blur.adjoint), blur(np.eye(4))
    del blur
    gc.collect()
    np.testing.assert_array_equal(pickle.loads(pickled).adjoint(np.eye(4)), expected)


@pytest.mark.skipif(not hasattr(torch.library, "custom_op"), reason="it needs PyTorch 2.4")
def test_equal_operators_share_a_graph_that_outlives_them():
    @torch.compile(fullgraph=True, backend="aot_eager")
    def there_and_back(scan, x):
        return OperatorFunction.apply(scan.adjoint, OperatorFunction.apply(scan, x))

    x = leaf(torch.rand(5, 5), "cpu")
    for _ in range(12):
        y = there_and_back(limn.Operator("radon:angles=4", (5, 5)), x)
    gc.collect()
    assert_near(torch.autograd.grad(y, x, x)[0], y, 1e-5)


def odl_operators(odl):
    picture = odl.uniform_discr([0, 0], [2, 1], (3, 4))
    cornered = odl.uniform_discr(0, 1, 4, nodes_on_bdry=True)
    uneven = odl.rn(3, weighting=np.array([1.0, 2, 5]))
    matrix = np.arange(6.0).reshape(2, 3)

    class Weighted(odl.Operator):
        """Its adjoint minds the weights of both spaces."""

        def _call(self, x):
            return matrix @ x.asarray()

        @property
        def adjoint(self):
            plain = matrix.T * 7 / np.array([[1.0], [2], [5]])
            return odl.MatrixOperator(plain, self.range, self.domain)

    return {
        "linear": odl.MatrixOperator(matrix),
        "weighted": Weighted(uneven, odl.rn(2, weighting=7.0), linear=True),
        "product space": odl.Gradient(picture),
        "from a product space": odl.Divergence(range=picture),
        "nonlinear": odl.PowerOperator(picture, 3),
        "functional": odl.functionals.L2NormSquared(picture),
        "uneven functional": odl.functionals.L2Norm(uneven),
        "boundary": odl.functionals.L2NormSquared(cornered),
        "linear functional": odl.InnerProductOperator(picture.one()),
        "tensors": odl.ScalingOperator(odl.rn(3, impl="pytorch"), 2),
        "complex": odl.ScalingOperator(odl.cn(3), 2 + 1j),
    }


def test_odls_operators_pass_gradcheck(device):
    for name, operator in odl_operators(pytest.importorskip("odl")).items():
        dtype = torch.complex128 if name == "complex" else torch.float64
        x = torch.rand(2, 1, *operator.domain.shape, dtype=dtype, device=device).requires_grad_()
        module = OperatorModule(operator)
        assert torch.autograd.gradcheck(module, x, raise_exception=False), name
        y = module(x)
        assert y.device == x.device
        assert torch.equal(OperatorFunction.apply(operator, x[1, 0]), y[1, 0])
        assert module(x[:0]).shape == y[:0].shape


def test_odls_operators_copy_and_compile(device):
    odl = pytest.importorskip("odl")
    module = OperatorModule(odl.PowerOperator(odl.rn(3, dtype="float32"), 2))
    compiled = torch.compile(module, backend="aot_eager")
    for other in (compiled, copy.deepcopy(module), pickle.loads(pickle.dumps(module))):
        x = leaf([[1, 0, -1]], device)
        y = other(x)
        y.sum().backward()
        assert (y.tolist(), x.grad.tolist()) == ([[1, 0, 1]], [[2, 0, -2]])
    with pytest.raises(ValueError, match=r"x must have the shape \(\*, 3\)"):
        module(torch.ones(3, 2))
