"""Reading a source into plain lists, to compare with what was written."""

import datetime as dt

from fitline.data.blocks import Labels
from fitline.data.reading.options import ReadOptions
from fitline.data.sources import open_source


def cells(column):
    if isinstance(column, Labels):
        return [column.levels[code] if code >= 0 else None for code in column.codes]
    return [None if value != value else value for value in column.tolist()]


def day(*moment):
    return (dt.datetime(*moment) - dt.datetime(1970, 1, 1)) / dt.timedelta(days=1)


class Reading:
    def __init__(self, data, wanted=None, hint=None, **options):
        self.source = open_source(data, ReadOptions(**options), hint)
        wanted = wanted or dict(self.source.kinds)
        self.blocks = list(self.source.map(wanted, lambda block: block))
        self.columns = {
            name: [cell for block in self.blocks for cell in cells(block.columns[name])]
            for name in wanted
        }
        self.notes = " ".join(note.text for note in self.source.notes())

    def __getitem__(self, name):
        return self.columns[name]

    @property
    def lines(self):
        return self.source.row_ids([at for block in self.blocks for at in block.positions])
