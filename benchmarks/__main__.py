"""Run the benchmarks: `python -m benchmarks [SUITE[:WORDS]]... [--write]`."""

import argparse
import importlib
import importlib.metadata
import math
import os
import platform
import re
from pathlib import Path

from threadpoolctl import threadpool_info

from benchmarks.harness import duration, run

SUITES = ["accuracy", "estimator", "formula", "reading", "exploring", "selection", "teaching"]
SUITES += ["finding", "panels", "groups", "quantile", "plots", "reporting", "large"]
PACKAGES = ["numpy", "scipy", "polars", "pandas", "scikit-learn", "scikit-learn-intelex"]
PACKAGES += ["statsmodels", "polars-ds", "glum", "pyfixest", "dask"]
DOCS = Path(__file__).parent.parent / "docs"


def table_rows(job):
    ours, peers, floors = run(job)
    rivals = [peer for peer in peers if peer.right is not False] or peers
    fastest = min(rivals, key=lambda peer: peer.seconds, default=None)
    others = sorted(peers, key=lambda peer: peer.seconds) + floors
    for timing in ours:
        cells = [
            job.name + timing.name.removeprefix("fitline"),
            duration(timing.seconds) + verdict(timing),
            f"{timing.megabytes:.0f} MB",
            f"**{fastest.seconds / timing.seconds:.1f}×**" if fastest else "",
            "; ".join(
                f"{other.name} {duration(other.seconds)} ({other.seconds / timing.seconds:.2f}×"
                f"{memory(other)}{verdict(other)})"
                for other in others
            ),
        ]
        yield f"| {' | '.join(cells)} |"


def memory(timing):
    return "" if math.isnan(timing.megabytes) else f", {timing.megabytes:.0f} MB"


def verdict(timing):
    return ", **wrong answer**" if timing.right is False else ""


def suite_lines(name, words):
    module = importlib.import_module(f"benchmarks.{name}")
    if hasattr(module, "lines"):
        yield from module.lines()
        return
    yield "| Job | fitline | Memory | Lead | Others |"
    yield "|---|--:|--:|--:|---|"
    for make in module.JOBS:
        if words in make.__name__:
            for job in make():
                yield from table_rows(job)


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
    """Replace what stands between a suite's markers in the docs."""
    between = re.compile(rf"(<!-- begin {name} -->\n).*?(<!-- end {name} -->)", re.DOTALL)
    for page in DOCS.glob("*.md"):
        old = page.read_text(encoding="utf-8")
        page.write_text(between.sub(lambda m: f"{m[1]}{text}\n{m[2]}", old), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, help=f"of {', '.join(SUITES)}")
    parser.add_argument("--write", action="store_true", help="put whole suites' tables in docs/")
    arguments = parser.parse_args()
    for name, _, words in (suite.partition(":") for suite in arguments.suites):
        lines = []
        for line in suite_lines(name, words):
            print(line, flush=True)
            lines.append(line)
        if arguments.write and not words:
            write(name, "\n".join(lines))
            write("machine", machine())


if __name__ == "__main__":
    main()
