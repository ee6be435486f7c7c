"""One of two processes, each of which has half of a batch."""

import copy
import os
import sys

import torch
from tensors import assert_near

import limn.torch

folder, rank = sys.argv[1], int(sys.argv[2])
os.environ["GLOO_SOCKET_IFNAME"] = "lo"
torch.distributed.init_process_group("gloo", f"file://{folder}/meet", rank=rank, world_size=2)
torch.manual_seed(0)
alone = torch.nn.Sequential(
    limn.torch.Encoding(2, {"otype": "Identity"}),
    limn.torch.GridEncoder(2, 4, 2, 32, base_resolution=4),
    limn.torch.Network(8, 16, {"n_neurons": 16, "n_hidden_layers": 1}),
    torch.nn.Unflatten(1, (4, 4)),
    limn.torch.OperatorModule(limn.Operator("blur", (4, 4))),
).cpu()
shared = torch.nn.parallel.DistributedDataParallel(copy.deepcopy(alone))
x, target = torch.rand(64, 2), torch.rand(64, 4, 4)
first = alone[1].embeddings.detach().clone()
for model, part in [(alone, slice(None)), (shared, slice(rank, None, 2))]:
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    for _ in range(5):
        optimizer.zero_grad()
        (model(x[part]) - target[part]).square().mean().backward()
        optimizer.step()
assert not torch.equal(first, alone[1].embeddings)
for pair in zip(shared.parameters(), alone.parameters(), strict=True):
    assert_near(*pair, 1e-4)
torch.distributed.destroy_process_group()
