"""Replace a wide linear torch model by a narrow one that computes the same function. This needs the train extra."""

import torch
from torch import nn

import numerics
import training

torch.manual_seed(0)
wide = nn.Sequential(
    nn.Conv1d(2, 64, kernel_size=5, padding="same", padding_mode="circular", bias=False),
    nn.Flatten(),
    nn.Linear(64 * 32, 1),
).double()

network = training.to_network(wide)
small = network.compress()
narrow = training.to_layers(small)

x = torch.randn(10, 2, 32, dtype=torch.float64)
assert torch.allclose(narrow(x), wide(x))

least = numerics.induced_norm(network.predictor, kernel_size=5, channel_axis=0)
print(f"{network.channels} channels cost {network.cost:.1f}")
print(f"{small.channels} channels compute the same function, and cost {small.cost:.1f}")
print(f"no network computes it for less than {least.lower:.1f}")
