"""What every module must do, whatever it computes."""

import copy
import importlib
import pickle
import sys
from functools import partial

import pytest
import torch
from tensors import assert_near
from torch.autograd import forward_ad

import limn.torch

GRID = {"otype": "HashGrid", "n_levels": 4, "log2_hashmap_size": 8, "base_resolution": 4}
MLP = {"otype": "FullyFusedMLP", "n_neurons": 32, "n_hidden_layers": 2, "activation": "Tanh"}


class Splats(torch.nn.Module):
    def forward(self, x):
        return limn.torch.gaussiansplatting_render(x[..., :3], x[..., 3:5], x[..., 5:], (9, 14), 2)


class Blend(torch.nn.Module):
    def forward(self, x):
        return limn.torch.sigmoid_alpha_blend(x, torch.where(x > 0.7, -1, 0), 0.3)


class Silhouette(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("faces", torch.tensor([[0, 1, 2], [4, 3, 1]]))

    def forward(self, x):
        return limn.torch.soft_silhouette(x, self.faces, (12, 16), 0.02)


def measuring(spec):
    return lambda: limn.torch.OperatorModule(limn.Operator(spec, (8, 10)))


# How to make each, and the shape of one member of its batch.
MODULES = {
    "encoding": (partial(limn.torch.Encoding, 3, GRID), (3,)),
    "frequency": (
        partial(limn.torch.Encoding, 2, {"otype": "Frequency", "n_frequencies": 2}),
        (2,),
    ),
    "network": (partial(limn.torch.Network, 5, 2, MLP), (5,)),
    "wide": (
        partial(limn.torch.Network, 5, 2, {**MLP, "otype": "CutlassMLP", "n_neurons": 48}),
        (5,),
    ),
    "field": (partial(limn.torch.NetworkWithInputEncoding, 2, 3, GRID, MLP), (2,)),
    "grid": (partial(limn.torch.GridEncoder, 3, 4, 2, 32, base_resolution=4), (3,)),
    "splats": (Splats, (6, 8)),
    "blend": (Blend, (3, 5, 4)),
    "silhouette": (Silhouette, (5, 3)),
    "rays": (measuring("radon:angles=5"), (8, 10)),
    "nonlinear": (measuring("blur:sigma=1+gamma"), (8, 10)),
    "identity": (measuring("Identity"), (8, 10)),
    "adjoint": (
        lambda: limn.torch.OperatorModule(limn.Operator("fourier", (8, 10)).adjoint),
        (8, 10, 2),
    ),
    "variation": (
        lambda: limn.torch.OperatorModule(limn.Operator.total_variation((8, 10), 0.1)),
        (8, 10),
    ),
}


@pytest.fixture(params=MODULES)
def make(request):
    def on(device, batch=7):
        factory, shape = MODULES[request.param]
        module = factory().to(device)
        for parameter in module.parameters():
            torch.nn.init.uniform_(parameter, -0.3, 0.3)
        return module, torch.rand(batch, *shape, device=device) * 0.8 + 0.1

    return on


def run(module, x, scale=1.0):
    """The result, and the gradients of the input and the parameters."""
    x = x.detach().requires_grad_()
    y = module(x)
    leaves = [x, *(parameter for parameter in module.parameters() if parameter.numel())]
    return [y.detach(), *torch.autograd.grad((y.sin() * scale).sum(), leaves)]


def assert_alike(actual, expected, tolerance=1e-4):
    for pair in zip(actual, expected, strict=True):
        assert_near(*pair, tolerance)


def test_any_strides(make, device):
    module, x = make(device)
    flipped = x.transpose(0, -1).contiguous().transpose(0, -1)
    spread = torch.stack([x, x + 1], -1)[..., 0]
    shifted = torch.cat([x.new_zeros(1), x.flatten()])[1:].view_as(x)
    for other in (flipped, spread, shifted):
        assert_alike(run(module, other), run(module, x))
    assert_alike(run(module, x[:1].expand_as(x)), run(module, x[:1].expand_as(x).contiguous()))
    x.requires_grad_()
    y = module(x)
    by_sum = torch.autograd.grad(y.sum(), x, retain_graph=True)
    assert_alike(by_sum, torch.autograd.grad(y, x, torch.ones_like(y)))


def test_a_batch_is_its_members(make, device):
    module, x = make(device, 300)
    whole, empty = run(module, x), run(module, x[:0])
    assert_alike(run(module, x[-1:])[:2], [part[-1:] for part in whole[:2]], 5e-3)
    assert_alike(empty[:2], [part[:0] for part in whole[:2]])
    assert all(not gradient.any() for gradient in empty[2:])


@pytest.mark.parametrize("scale", [1e-9, 65536])
def test_gradients_of_any_size(make, device, scale):
    module, x = make(device)
    assert_alike([part / scale for part in run(module, x, scale)[1:]], run(module, x)[1:], 5e-3)


def test_autocast(make, device):
    module, x = make(device)
    narrow = x.to(torch.bfloat16)
    with torch.autocast(device.type):
        results = run(module, narrow)
    assert (results[0].dtype, results[1].dtype) == (torch.float32, torch.bfloat16)
    assert_alike(results, run(module, narrow.float()), 1e-2)


def test_copies(make, device):
    module, x = make(device)
    expected = run(module, x)
    copies = [copy.deepcopy(module), pickle.loads(pickle.dumps(module))]
    del module
    limn.torch.free_temporary_memory()
    for other in copies:
        assert_alike(run(other, x), expected)
        with torch.inference_mode():
            assert_near(other(x.clone()), expected[0], 1e-4)


@pytest.mark.skipif(not hasattr(torch.library, "custom_op"), reason="it needs PyTorch 2.4")
def test_compiles_into_one_graph(make, device):
    torch.compiler.reset()
    module, x = make(device)
    compiled = torch.compile(module, fullgraph=True, backend="aot_eager")
    for batch in (x, x[:3], x[:5]):
        assert_alike(run(compiled, batch), run(module, batch))


@pytest.mark.skipif(
    torch.__version__ < "2.1" and sys.version_info >= (3, 11),
    reason="PyTorch 2.0 compiles nothing on Python 3.11",
)
def test_compiles_with_the_default_backend(device, tmp_path, monkeypatch):
    # PyTorch's shared cache replays code made for another vector width, which crashes.
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    importlib.import_module("torch._dynamo").reset()
    field = limn.torch.NetworkWithInputEncoding(2, 3, GRID, MLP)
    model = torch.nn.Sequential(torch.nn.Sigmoid(), field, torch.nn.Tanh()).to(device)
    x = torch.randn(2, 50, device=device).T
    assert_alike(run(torch.compile(model), x), run(model, x), 5e-3)


def test_wrong_inputs_are_named(make, device):
    module, x = make(device)
    names = r"^(x|inputs|sigmas|coords|colors|distances|vertices) "
    with pytest.raises(TypeError, match=names):
        module(x.long())
    with pytest.raises(ValueError, match=names + "must have the shape"):
        module(x.flatten()[:1].view(1, 1))
    with pytest.raises(ValueError, match=names + ".*meta"):
        module(x.to("meta"))


def test_the_gpu_agrees_with_the_cpu(make, gpu):
    module, x = make("cpu")
    expected = run(module, x)
    assert_alike(run(module.to(gpu), x.to(gpu)), expected, 1e-2)


def test_work_follows_the_current_stream(make, gpu):
    module, x = make(gpu)
    expected = run(module, x)
    late = torch.zeros_like(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        run(module, late)
        torch.cuda._sleep(50_000_000)
        assert_alike(run(module, late.copy_(x)), expected)


def test_cuda_graphs(make, gpu):
    module, x = make(gpu)
    run(copy.deepcopy(module), x)
    graphs = []
    for static in (x[:2].clone(), x.repeat_interleave(40, 0)):  # the second needs more memory
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            graphs.append((graph, static, run(module, static)))
    limn.torch.free_temporary_memory()
    for graph, static, results in graphs * 2:
        static.uniform_(0.1, 0.9)
        graph.replay()
        assert_alike(results, run(module, static), 1e-3)


def test_other_wrong_arguments_are_named(device):
    x, faces = torch.rand(4, 3, device=device), torch.tensor([[0, 1, 4]], device=device)
    render, blend = limn.torch.gaussiansplatting_render, limn.torch.sigmoid_alpha_blend
    for message, call in {
        "coords must have the shape": lambda: render(x, x, x, (4, 4)),
        "colors must have the shape": lambda: render(x, x[:, :2], x[:3], (4, 4)),
        "colors must be float32": lambda: render(x, x[:, :2], x.double(), (4, 4)),
        "coords is on meta": lambda: render(x, x[:, :2].to("meta"), x, (4, 4)),
        "image_size must have sides": lambda: render(x, x[:, :2], x, (4, 0)),
        "dmax must be": lambda: render(x, x[:, :2], x, (4, 4), -1),
        "pix_to_face must be int64": lambda: blend(x[None, None], x[None, None], 1),
        "pix_to_face must have the shape": lambda: blend(x[None, None], faces, 1),
        "sigma must be": lambda: blend(x[None, None], x[None, None].long(), 0),
        "faces holds the index 4": lambda: limn.torch.soft_silhouette(x, faces),
        "operator must be": lambda: limn.torch.OperatorModule("blur"),
        "n_levels": lambda: limn.torch.Encoding(2, {"otype": "HashGrid", "n_levels": 2.5}),
        "dtype must be": lambda: limn.torch.Encoding(2, GRID, dtype=torch.float64),
        "params must be float32": lambda: limn.torch.Encoding(3, GRID).to(device).double()(x),
    }.items():
        with pytest.raises((TypeError, ValueError, limn.Error), match=message):
            call()


def test_an_encoding_gives_halves_on_request(device):
    x = torch.rand(5, 3, device=device)
    assert limn.torch.Encoding(3, GRID, dtype=torch.half).to(device)(x).dtype == torch.half


@pytest.mark.filterwarnings("ignore")
@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch has no tracer")
def test_tracing_is_refused(device):
    identity = limn.torch.Encoding(3, {"otype": "Identity"}, device=device).requires_grad_(False)
    with pytest.raises(NotImplementedError, match=r"jit\.trace"):
        torch.jit.trace(identity, torch.randn(4, 3, device=device))


@pytest.mark.filterwarnings("ignore")
def test_tangents_are_refused_and_negated_views_are_not(device):
    identity = limn.torch.Encoding(3, {"otype": "Identity"}, device=device).requires_grad_(False)
    x = torch.randn(4, 3, dtype=torch.cfloat, device=device).conj().imag
    assert torch.equal(identity(x), x)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        identity(forward_ad.make_dual(x.clone(), x.clone()))
