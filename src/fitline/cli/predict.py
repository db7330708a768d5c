"""`fitline predict`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fitline.cli.commands import command, number_if_one, opened
from fitline.cli.options import JSON, LEVEL, READING
from fitline.cli.terminal import tell_notes
from fitline.data.output import check_output
from fitline.text.errors import FitlineError
from fitline.text.wording import count

if TYPE_CHECKING:
    import polars as pl

    from fitline.data.sources import Source
    from fitline.model.prediction import Ask, Predicted
    from fitline.model.state import State

_TYPED_FORMATS = (".xlsx", ".parquet", ".json")


@command(
    {
        "interval": (str, "KIND", "confidence, for the mean; prediction, for one new row."),
        "output": (Path, "FILE", "A .csv, .tsv, .parquet or .xlsx file."),
        "transformed": (bool, "", "For a response like log(y), predict log(y)."),
        "mean": (bool, "", "For a response like log(y), predict the mean of y, not its median."),
        "weights": (str, "WEIGHT", "The new rows' weights, for an interval: a number or a column."),
        "ahead": (int, "N", "Forecast the next N times; DATA then has any other predictors."),
        "inverse": (bool, "", "Calibration: estimate the one predictor from a measured response."),
        "replicates": (int, "N", "With --inverse, how many readings each value is the mean of."),
    },
    JSON,
    LEVEL,
    READING,
)
def predict(
    model: str,
    data: str | None = None,
    *,
    ahead: int | None = None,
    interval: str | None = None,
    output: Path | None = None,
    transformed: bool = False,
    mean: bool = False,
    weights: str | None = None,
    inverse: bool = False,
    replicates: int | None = None,
    json: bool = False,
    **options: Any,
) -> None:
    """Predict new rows with a saved model.

    Writes the input's columns, then prediction, lower and upper if asked for, and note. With
    --inverse, it writes estimate, std_err, lower, upper and note. With --ahead, it writes the next
    times, prediction, lower, upper and note.

    \b
    Examples:
      fitline predict model.json new.csv
      fitline predict model.json new.csv --interval prediction -o predicted.csv
      fitline predict model.json --ahead 6
      fitline predict curve.json samples.csv --inverse --replicates 3
    """
    from fitline.data.writing import side_by_side, write_table
    from fitline.loading import load
    from fitline.model.prediction import Ask, predictions

    if inverse and (interval or transformed):
        raise FitlineError("--inverse takes neither --interval nor --transformed. Leave them out.")
    if inverse and mean:
        raise FitlineError("--inverse and --mean ask for different things. Choose one.")
    if weights is not None and (inverse or ahead is not None):
        raise FitlineError(
            "With --inverse or --ahead, give the weights in DATA, in the columns that the model's "
            "own came from. Leave out --weights."
        )
    if replicates is not None and not inverse:
        raise FitlineError("--replicates applies only with --inverse. Add that, or leave it out.")
    if inverse and ahead is not None:
        raise FitlineError("--inverse and --ahead ask for different things. Choose one.")
    if data is None and ahead is None:
        raise click.UsageError("Missing argument 'DATA'. Give the rows to predict, or --ahead.")
    if output is not None:
        check_output(output, *filter(None, [data, model]))
    state, notes = load(model)._state, list[str]()
    if state.by_group is not None and (inverse or ahead is not None):
        flag, method = ("--inverse", "inverse") if inverse else ("--ahead", "forecast")
        raise FitlineError(
            f"{flag} takes one model, and this file holds one for each group. In Python, use "
            f"fitline.load(path)[group].{method}(...)."
        )
    if ahead is not None:
        ask = Ask.of(
            state, interval or state.widest_interval, options.pop("level", None), transformed, mean
        )
        table = _forecast(state, ahead, data, ask, options, notes)
        notes += write_table(table, output, json=json)
        tell_notes([*notes, *_what_is_predicted(state, transformed, mean)])
        return
    assert data is not None
    with opened(data, options, state.hint) as (source, keywords):
        ask = Ask.of(
            state, interval, keywords.get("level"), transformed, mean, number_if_one(weights)
        )
        if inverse:
            from fitline.model.calibration import Calibration

            readings = 1 if replicates is None else replicates
            blocks = Calibration.of(state, readings, ask.level).of_table(source)
        else:
            blocks = predictions(state, source, ask)
        results = _frames(blocks, notes)
        suffix = output.suffix.lower() if output else ""
        # Beside predictions with decimal points, decimal commas would suit no program.
        typed = json or suffix in _TYPED_FORMATS or source.conventions().get("decimal") == ","
        inputs = _with_types(source) if typed else source.originals()
        notes += write_table(side_by_side(inputs, results, notes), output, json=json)
    notes += _what_is_predicted(state, transformed or inverse, mean)
    tell_notes([*(note.text for note in source.notes()), *notes])


def _what_is_predicted(state: State, as_fitted: bool, mean: bool) -> list[str]:
    said = state.design.what_is_predicted(state.quantile, mean=mean)
    if state.smear is not None and state.by_group is None and not mean:
        said = f"{said} For the mean, add --mean."
    return [said] if said and not as_fitted else []


def _forecast(
    state: State, ahead: int, data: str | None, ask: Ask, options: dict[str, Any], notes: list[str]
) -> Iterator[pl.DataFrame]:
    import polars as pl

    from fitline.data.writing import side_by_side
    from fitline.model.forecast import Forecast

    forecast = Forecast.of(state, ahead)
    if data is None:
        inputs = forecast.inputs(None, ask)
    else:
        with opened(data, options, state.hint) as (source, _):
            inputs = forecast.inputs(source, ask)
        notes += [note.text for note in source.notes()]
    results = _frames(iter([forecast.predict(inputs, ask)]), notes)
    return side_by_side(iter([pl.DataFrame(forecast.time_column())]), results, notes)


def _with_types(source: Source) -> Iterator[pl.DataFrame]:
    """The input, with text that holds numbers or dates converted as `clean` converts it."""
    import polars as pl

    from fitline.cleaning.frames import CleanRows
    from fitline.cleaning.plan import make_plan
    from fitline.data.blocks import Kind
    from fitline.data.writing import side_by_side
    from fitline.design.cleaning import Cleaning
    from fitline.model.options import FitOptions
    from fitline.problem.dataset import Dataset

    def are_readable(names: list[str]) -> bool:
        wanted = {name: source.kinds[name] for name in names}
        try:
            Dataset(source, Cleaning(wanted, optional=frozenset(wanted))).reduce(len, max)
        except FitlineError:
            return False
        return True

    texts = [column.name for column in next(source.originals()) if column.dtype == pl.String]
    names = [name for name in texts if source.kinds[name] is not Kind.LABEL]
    if not are_readable(names):
        names = [name for name in names if are_readable([name])]
    if not names:
        return source.originals()
    others = tuple(name for name in source.kinds if name not in names)
    rows = CleanRows(make_plan(source, None, FitOptions(drop=others), False), keep_types=False)
    both = side_by_side(source.originals(), (frame for frame, _ in rows), [])
    return (pl.DataFrame([frame[name] for name in source.kinds]) for frame in both)


def _frames(blocks: Iterator[Predicted], notes: list[str]) -> Iterator[pl.DataFrame]:
    """Yield each block's results; at the end, note how many rows deserve a look."""
    import polars as pl

    from fitline.data.tables import text_series

    doubted = unanswered = 0
    for values, row_notes in blocks:
        texts = text_series(row_notes).replace("", None).alias("note")
        frame = pl.DataFrame(values, nan_to_null=True).with_columns(texts)
        unanswered += frame.to_series(0).null_count()
        doubted += len(texts) - texts.null_count()
        yield frame
    if unanswered:
        notes.append(f"No prediction for {count(unanswered, 'row')}: the note column says why.")
    if doubted > unanswered:
        notes.append(f"Take care with {count(doubted - unanswered, 'row')}: see the note column.")
