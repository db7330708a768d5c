"""Native charts, drawn from a sheet of at most a few thousand of the rows."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from fitline.checks.examination import Examination
from fitline.data.blocks import Block
from fitline.data.writing.excel import EPOCH
from fitline.effects.inputs import apart_from_gaps, tame_extent
from fitline.model.prediction import Ask, predict_block
from fitline.model.reported import reported_fit, reported_name
from fitline.numerics.types import Floats
from fitline.reports.content import lone_number, sample_of
from fitline.reports.workbook.sheets import (
    BLUE,
    GREY,
    ORANGE,
    Book,
    Worksheet,
    column_title,
    date_style,
    width_for,
)

_CURVE_POINTS = 100
_SIZE = {"width": 560, "height": 360}


class _Series(NamedTuple):
    title: str
    values: Floats
    style: str = ""


def add_charts(book: Book, host: Worksheet, examination: Examination) -> None:
    """The fit and its residuals, to the right of the text on the sheet `host`."""
    state, sample = examination.fit.state, sample_of(examination)
    response, name = reported_name(state), lone_number(state)

    def series(title: str, column: str, values: Floats) -> _Series:
        style = date_style(state, column)
        return _Series(title, values + EPOCH if style else values, style or "")

    figures = examination.row_columns(sample.figures)
    fitted = series(f"Predicted {response}", response, figures["fitted"])
    observed = state.design.response(sample.rows)
    if state.is_automatic:
        observed = state.design.way_back(observed)
    actual = series(response, response, observed)
    ends = np.array([fitted.values.min(), fitted.values.max()])
    if name is None:
        title, across = "Actual against predicted", fitted
        line = [
            _Series("Line: across", ends, fitted.style),
            _Series("Line: up", ends, fitted.style),
        ]
    else:
        title = "The data and the fit"
        extent = tame_extent(state, name)
        x = sample.rows.numbers(name)
        x = np.where((extent.low <= x) & (x <= extent.high), x, np.nan)
        across = series(column_title(state, name), name, x)
        grid = apart_from_gaps(state, name, np.linspace(extent.low, extent.high, _CURVE_POINTS))
        curve = predict_block(state, Block({name: grid}, range(len(grid))), Ask(transformed=True))
        line = [
            series("Line: across", name, grid),
            series("Line: up", response, reported_fit(state, curve.values["prediction"])),
        ]
    residual = _Series("Residual", figures["residual"])
    zero = [_Series("Zero: across", ends, fitted.style), _Series("Zero: up", np.zeros(2))]
    charts = {title: [across, actual, *line], "Residuals": [fitted, residual, *zero]}
    sheet = book.sheet("Chart data")
    _write_data(sheet, [column for columns in charts.values() for column in columns])
    shown, total = len(sample.rows), state.goodness.n_obs
    note = f" ({shown:,} of {total:,} rows, with the extremes)" if shown < total else ""
    for place, (title, columns) in enumerate(charts.items()):
        chart = _scatter(sheet, 4 * place, columns, title + note)
        where = {"y_offset": 8 + place * (_SIZE["height"] + 12), "object_position": 3}
        host.grid.insert_chart(0, 2, chart, where | {"description": title})


def _write_data(sheet: Worksheet, columns: list[_Series]) -> None:
    sheet.lay_out([width_for([column.title for column in columns], 20)] * len(columns))
    sheet.add(*(column.title for column in columns), style="header right")
    cells = [(column.values.tolist(), sheet.book.format(column.style)) for column in columns]
    for row in range(max(len(values) for values, _ in cells)):
        for place, (values, look) in enumerate(cells):
            if row < len(values) and math.isfinite(values[row]):
                sheet.grid.write_number(row + 1, place, values[row], look)


def _scatter(sheet: Worksheet, first: int, columns: list[_Series], title: str) -> Any:
    """Points from the first two columns, and a line from the last two."""
    chart = sheet.book.file.add_chart({"type": "scatter"})
    many = len(columns[0].values) > 200
    fill = {"color": BLUE, "transparency": 45 if many else 10}
    points = {"type": "circle", "size": 4 if many else 7, "fill": fill, "border": {"none": True}}
    looks: list[dict[str, Any]] = [
        {"marker": points},
        {"marker": {"type": "none"}, "line": {"color": ORANGE, "width": 1.75}},
    ]
    for start, look in zip((0, 2), looks, strict=True):
        data = {}
        for key, at in (("categories", start), ("values", start + 1)):
            values = columns[at].values.tolist()
            data[key] = [sheet.name, 1, first + at, len(values), first + at]
            data[f"{key}_data"] = [value if math.isfinite(value) else None for value in values]
        chart.add_series(data | look)
    for at, set_axis in enumerate((chart.set_x_axis, chart.set_y_axis)):
        set_axis(
            {
                # A name given as text would be taken for a formula if it looked like one.
                "name": [sheet.name, 0, first + at],
                "data": [columns[at].title],
                "name_font": {"bold": False, "color": GREY},
                "num_font": {"color": GREY},
                "num_format": "yyyy-mm-dd" if columns[at].style else "General",
                "label_position": "low",
                "crossing": "min",
                "line": {"color": "#C9CED6"},
                "major_gridlines": {"visible": bool(at), "line": {"color": "#E8EBEF"}},
                **_bounds(np.append(columns[at].values, columns[at + 2].values)),
            }
        )
    chart.set_title({"name": title, "name_font": {"size": 12}})
    chart.set_legend({"none": True})
    chart.set_chartarea({"border": {"color": "#D9DEE4"}})
    chart.set_size(_SIZE)
    return chart


def _bounds(values: Floats) -> dict[str, float]:
    """Round ends just outside the values, where Excel would often start at zero."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if not 1e-12 * abs(high) < high - low < math.inf:
        return {}
    unit = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= (high - low) / 7)
    ends = math.floor(low / step - 0.05) * step, math.ceil(high / step + 0.05) * step
    return {"min": ends[0], "max": ends[1], "major_unit": step}
