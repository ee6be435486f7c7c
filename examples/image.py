"""Learns an image with a hash grid. Usage: image.py IMAGE OUT.png [STEPS]"""

import sys

import numpy as np
import torch
from PIL import Image

import limn.torch as tcnn  # in place of: import tinycudann as tcnn

encoding = {"otype": "HashGrid", "n_levels": 10, "log2_hashmap_size": 15, "per_level_scale": 1.5}
network = {"otype": "FullyFusedMLP", "n_neurons": 64, "n_hidden_layers": 2}
model = tcnn.NetworkWithInputEncoding(2, 3, encoding, network)
device = model.params.device

image = torch.tensor(np.array(Image.open(sys.argv[1]).convert("RGB")), device=device) / 255
centers = [(torch.arange(side, device=device) + 0.5) / side for side in image.shape[:2]]
points, colors = torch.cartesian_prod(*centers), image.reshape(-1, 3)

optimizer = torch.optim.Adam(model.parameters(), lr=0.01, betas=(0.9, 0.99), eps=1e-15)
for _ in range(int(sys.argv[3]) if len(sys.argv) > 3 else 1000):
    batch = torch.randint(len(points), (1 << 14,), device=device)
    optimizer.zero_grad()
    (model(points[batch]) - colors[batch]).square().mean().backward()
    optimizer.step()

picture = model(points).detach().clamp(0, 1).reshape(image.shape)
Image.fromarray((picture * 255).round().byte().cpu().numpy()).save(sys.argv[2])
print(f"PSNR: {-10 * (picture - image).square().mean().log10():.2f}")
