"""Train a model on digits, audit it, and plot its gap to the global optimum against the epochs, as audit-gap.png.

This needs the train and sklearn extras.
"""

import torch
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from torch import nn

import training

EPOCHS, BATCH, DECAY = 40, 128, 5e-4

images, digits = load_digits(return_X_y=True)
x, y = torch.tensor(images / 16, dtype=torch.float32).view(-1, 1, 8, 8), torch.tensor(digits)

torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(1, 8, 3, padding=1), nn.Flatten(), nn.Linear(8 * 8 * 8, 10))
optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, weight_decay=DECAY)
loss = nn.CrossEntropyLoss()

objectives = []
for _ in range(EPOCHS):
    for batch in torch.randperm(len(x)).split(BATCH):
        optimiser.zero_grad()
        loss(model(x[batch]), y[batch]).backward()
        optimiser.step()
    with torch.no_grad():
        squares = sum(parameter.square().sum() for parameter in model.parameters())
        objectives.append(float(loss(model(x), y) + DECAY / 2 * squares))

# The optimum does not depend on the model's weights, so one audit serves for every epoch.
result = training.audit(model, x, y, loss=loss, weight_decay=optimiser)
print(result)

figure = Figure(figsize=(6, 4), layout="constrained")
panel = figure.subplots()
panel.semilogy(range(1, EPOCHS + 1), [objective - result.lower for objective in objectives], marker=".")
panel.set(xlabel="epoch", ylabel="objective minus the optimum", title=f"SGD against the optimum, {result.lower:.6f}")
figure.savefig("audit-gap.png", dpi=150)
print("wrote audit-gap.png")
