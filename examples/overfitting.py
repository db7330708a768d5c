"""Overfitting: a higher degree always fits a noisy sine better, but soon predicts it worse."""

import matplotlib.pyplot as plt
import numpy as np

import fitline
from fitline import plots

rng = np.random.default_rng(1)
x = np.linspace(0, 2 * np.pi, 25)
y = np.sin(x) + rng.normal(scale=0.3, size=len(x))

# Training error only falls. The error on rows held out of each fit turns back up.
sweep = fitline.sweep_degrees("y ~ x", {"x": x, "y": y})
print(sweep, end="\n\n")

figure, axes = plt.subplots(2, 2, figsize=(11, 8), layout="constrained")
degrees = {"Too stiff": 1, "Recommended": sweep.degree, "Chasing the noise": 15}
dense = np.linspace(x.min(), x.max(), 200)
distances = {}
for ax, (verdict, degree) in zip(axes.flat, degrees.items(), strict=False):
    curve = fitline.line(x, y, degree)
    plots.plot_line(curve, x, y, ax=ax, title=f"{verdict}: degree {degree}")
    distances[degree] = np.sqrt(np.mean((curve.predict(dense) - np.sin(dense)) ** 2))
    print(f"Degree {degree}: R² {curve.r_squared:.3f}, {distances[degree]:.2f} from the true sine")
plots.plot_degrees(sweep, ax=axes[1, 1])

figure.savefig("overfitting.png")
plt.close(figure)
print("Wrote overfitting.png.")
