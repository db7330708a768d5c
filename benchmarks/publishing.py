"""One run that measures every figure in the docs, and writes them once all are known."""

import importlib.metadata
import os
import platform
import re
from pathlib import Path

from matplotlib.figure import Figure
from threadpoolctl import threadpool_info

from benchmarks import accuracy, finding
from benchmarks.harness import duration
from benchmarks.headline import HEADLINES, outcome_of

ROOT = Path(__file__).parent.parent
PACKAGES = ["numpy", "scipy", "polars", "pandas", "scikit-learn", "scikit-learn-intelex"]
PACKAGES += ["statsmodels", "polars-ds", "glum", "pyfixest"]


def publish():
    nist, tables, outcomes = accuracy.measured(), finding.measured(), {}
    for key, headline in HEADLINES.items():
        outcomes[key] = outcome_of(headline)
        print(table_row(headline.title, outcomes[key]), flush=True)
    rows = [table_row(HEADLINES[key].title, outcome) for key, outcome in outcomes.items()]
    header = ["| Job | fitline | Fastest peer | Lead | Lead over the usual tool |"]
    texts = {
        "machine": [machine()],
        "speed": [*header, "|---|--:|---|--:|---|", *rows],
        "accuracy": accuracy.lines(nist),
        "finding": finding.summary(tables),
        "figures": readme_figures(nist, tables, outcomes),
    }
    for name, lines in texts.items():
        write(name, "\n".join(lines))
    chart(outcomes).savefig(ROOT / "docs" / "benchmarks.png", dpi=110)


def span(values, show):
    """A range, unless its ends look the same."""
    return " to ".join(dict.fromkeys([show(min(values)), show(max(values))]))


def ratio(value):
    return f"{value:.0f}" if value >= 10 else f"{value:.1f}" if value >= 0.15 else f"{value:.2f}"


def time_span(seconds):
    scale, unit = (1, "s") if max(seconds) >= 1 else (1000, "ms")
    return f"{span(seconds, lambda value: format(float(f'{value * scale:.2g}'), 'g'))} {unit}"


def table_row(title, outcome):
    usual = "" if outcome.usual == outcome.peer else f"{ratio(outcome.usual_lead)}× {outcome.usual}"
    lead = f"**{span(outcome.leads, ratio)}×**"
    return f"| {title} | {time_span(outcome.seconds)} | {outcome.peer} | {lead} | {usual} |"


def readme_figures(nist, tables, outcomes):
    def speed(key):
        found = outcomes[key]
        leads = [f"{span(found.leads, ratio)} times as fast as {found.peer}"]
        if found.usual != found.peer:
            leads.append(f"{ratio(found.usual_lead)} times {found.usual}")
        return f"{time_span(found.seconds)}: {', and '.join(leads)}"

    memory = outcomes["file"].megabytes
    digits = min(row["`fit`"] for row in nist.values())
    failed = sum(row["scikit-learn"] < 1 for row in nist.values())
    ours, boosting = (finding.means(tables, name) for name in ("fitline", "HistGradientBoosting"))
    return [
        f"- **Accuracy.** At least {int(digits)} correct digits on all {len(nist)} of NIST's "
        f"certified sets.\n  scikit-learn's defaults get under one digit on {failed} of them.",
        f"- **The automatic model.** On {len(tables)} real tables its held-out error is "
        f"{ours.error:.2f} of least squares', in {duration(ours.seconds)}.\n"
        f"  Gradient boosting's is {boosting.error:.2f}, in {duration(boosting.seconds)}.",
        f"- **The estimator.** 1,000,000 × 20 takes {speed('estimator')}.",
        f"- **A file.** `fitline fit` on a 520 MB CSV takes {memory:.0f} MB and {speed('file')}.",
        f"- **A panel.** 1,800,000 rows with 210,000 effects take {speed('panel')}.",
    ]


def chart(outcomes):
    """Each job's lead on a log scale, with a bar for its range."""
    ranked = sorted(outcomes, key=lambda key: min(outcomes[key].leads))
    figure = Figure((8, 5.6), layout="constrained")
    ax = figure.subplots()
    for row, key in enumerate(ranked):
        low, high = min(outcomes[key].leads), max(outcomes[key].leads)
        color = "#0072b2" if low >= 1 else "#d55e00"
        ax.plot([1, low], [row, row], color=color, alpha=0.3, linewidth=2)
        ax.plot([low, high], [row, row], color=color, linewidth=8, solid_capstyle="round")
        ax.plot(low, row, "o", color=color, markersize=7)
    ax.axvline(1, color="black", linewidth=0.8)
    ax.set_xscale("log")
    ticks = [0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20]
    ax.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
    ax.set_yticks(range(len(ranked)), [HEADLINES[key].title.replace("`", "") for key in ranked])
    ax.set_xlabel("Times as fast as the fastest peer")
    ax.tick_params(which="both", length=0)
    ax.grid(axis="x", alpha=0.25)
    ax.spines[:].set_visible(False)
    return figure


def machine():
    cpu = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu.read_text()) if cpu.exists() else None
    kernels = {info.get("architecture") for info in threadpool_info()} - {None}
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in PACKAGES)
    return (
        f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores, "
        f"{platform.system()} {platform.machine()}, OpenBLAS for {', '.join(sorted(kernels))}. "
        f"Python {platform.python_version()}, {versions}."
    )


def write(name, text):
    """Replace what stands between a pair of markers."""
    between = re.compile(rf"(<!-- begin {name} -->\n).*?(<!-- end {name} -->)", re.DOTALL)
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        old = page.read_text(encoding="utf-8")
        page.write_text(between.sub(lambda m: f"{m[1]}{text}\n{m[2]}", old), encoding="utf-8")
