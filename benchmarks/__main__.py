"""Run the benchmarks: `python -m benchmarks [SUITE[:WORDS]]...`, or `--write` for the docs."""

import argparse
import importlib
import logging
import math

from benchmarks.harness import duration, fastest_of, run

SUITES = ["accuracy", "estimator", "widths", "formula", "reading", "exploring", "selection"]
SUITES += ["teaching", "finding", "panels", "groups", "quantile", "commands", "plots"]
SUITES += ["reporting", "large"]


def table_rows(job):
    ours, peers, floors = run(job)
    fastest = fastest_of(peers)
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
    """A suite has timed `JOBS`, or `lines` of its own, or both."""
    module = importlib.import_module(f"benchmarks.{name}")
    if hasattr(module, "lines") and not words:
        yield from module.lines()
        yield ""
    if makers := [make for make in getattr(module, "JOBS", []) if words in make.__name__]:
        yield "| Job | fitline | Memory | Lead | Others |"
        yield "|---|--:|--:|--:|---|"
    for make in makers:
        for job in make():
            yield from table_rows(job)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, help=f"of {', '.join(SUITES)}")
    parser.add_argument("--write", action="store_true", help="measure the figures in the docs")
    arguments = parser.parse_args()
    # Once a peer turns logging on, intelex logs every call, and would be timed doing so.
    logging.disable(logging.INFO)
    if arguments.write:
        from benchmarks.publishing import publish

        return publish()
    for name, _, words in (suite.partition(":") for suite in arguments.suites):
        for line in suite_lines(name, words):
            print(line, flush=True)
    return None


if __name__ == "__main__":
    main()
