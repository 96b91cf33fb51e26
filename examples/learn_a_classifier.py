"""Learn to detect a tone in noise, and see that a larger kernel favours predictors with few frequencies."""

import numpy as np

import numerics

LENGTH = 32
rng = np.random.default_rng(0)
tone = np.cos(2 * np.pi * 5 * np.arange(LENGTH) / LENGTH)


def samples(count):
    """Return noisy signals and their labels. Those with the label +1 hold the tone."""
    labels = np.resize([1, -1], count)
    return np.outer(labels == 1, tone) + rng.normal(size=(count, LENGTH)), labels


x, y = samples(20)
x_test, y_test = samples(1000)

for kernel_size in (1, 4, LENGTH):
    # This is what weight decay on both layers of a wide enough network would learn.
    model = numerics.fit(x, y, kernel_size, loss="logistic", penalty=0.01, bias=True)
    accuracy = np.mean(np.sign(model.predict(x_test)) == y_test)
    power = np.abs(np.fft.rfft(model.predictor)) ** 2
    print(
        f"kernel size {kernel_size:2}: {accuracy:.0%} of new signals are right, "
        f"and the tone's frequency holds {power[5] / power.sum():.0%} of the predictor's power"
    )
