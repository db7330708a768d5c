"""The four residual diagnostics as SVG, beside the same panels in plain matplotlib."""

import io

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

import fitline
from benchmarks.harness import Job
from benchmarks.tables import arrays
from fitline import plots


def diagnostics():
    for size in (400, 20_000):
        X, y = arrays(size, 3)
        analysis = fitline.analyze("y ~ .", {"y": y, **dict(zip("abc", X.T, strict=True))})

        def ours(analysis=analysis):
            figure = analysis.plot("diagnostics")
            plots.inline_svg(figure, "plot", "Diagnostics")
            return len(figure.axes)

        def plain(rows=analysis.rows()):  # noqa: B008
            z = rows["standardized"].to_numpy()
            panels = {
                "Residuals": (rows["fitted"], rows["residual"]),
                "Q-Q": (ndtri((np.arange(len(z)) + 0.5) / len(z)), np.sort(z)),
                "Spread": (rows["fitted"], np.sqrt(np.abs(z))),
                "Leverage": (rows["leverage"], z),
            }
            figure = Figure(figsize=(9.6, 6.8), layout="constrained")
            for ax, (title, points) in zip(figure.subplots(2, 2).flat, panels.items(), strict=True):
                ax.plot(*points, "o")
                ax.set(title=title, xlabel="x", ylabel="y")
            figure.savefig(io.StringIO(), format="svg")
            return len(figure.axes)

        yield Job(f"four diagnostics as SVG, {size:,} rows", {"fitline": ours, "matplotlib": plain})


JOBS = [diagnostics]
