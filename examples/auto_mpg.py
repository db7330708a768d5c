"""Fuel economy, from the raw file to a report."""

from pathlib import Path

import fitline
from fitline import plots

cars = Path(__file__).with_name("auto-mpg.csv")

# Look first. Six horsepowers are "?", and mpg falls with weight along a curve.
exploration = fitline.explore(cars, target="mpg")
print(exploration, end="\n\n")
plots.plot_pairs(exploration).savefig("auto-mpg-pairs.png")

# Fill the gaps with the training rows' median, and keep a fifth of the cars for testing.
options = {"impute": "median", "test_size": 0.2, "seed": 1}
straight = fitline.analyze("mpg ~ weight + horsepower + year + origin", cars, **options)
for finding in straight.findings:
    print(finding, end="\n\n")

# The residuals bend and fan out, so try logs. Effects then read as percentages.
logged = fitline.analyze(
    "log(mpg) ~ log(weight) + log(horsepower) + year + origin", cars, **options
)
print(logged, end="\n\n")

car = {"weight": 2800, "horsepower": 95, "year": 1980, "origin": "Japan"}
print(logged.model.predict(car, interval="prediction"))

logged.plot("effects").savefig("auto-mpg-effects.png")
logged.report("auto-mpg.html")
print("Wrote auto-mpg-pairs.png, auto-mpg-effects.png and auto-mpg.html.")
