"""The texts that earlier runs kept, each in its cell, so that new rows meet only a few."""

from dataclasses import dataclass, replace

import pyarrow as pa

from stslib.curate.search.cells import NONE, Extent
from stslib.curate.search.neighbours import Neighbours, Placed
from stslib.curate.search.tasks import Survey
from stslib.curate.search.texts import Texts
from stslib.pipeline.engine import Database
from stslib.pipeline.workspace import Within
from stslib.text.wording import text_keys

_GROWTH, _DRIFT = 2, 1.5  # in size and in skew, after which the cells are made again


@dataclass(frozen=True)
class Index:
    """`rows` has the columns of `schema`. A text that is too long to compare has no cell."""

    rows: str
    survey: Survey | None = None  # None until it has cells
    extent: Extent = Extent(0, 0)
    made_for: int = 0  # texts, when the cells were made
    skew: float = 1  # at that time

    @staticmethod
    def schema(shape: Texts) -> pa.Schema:
        texts = [(name, pa.string()) for name in ["scope", *shape.columns, "source"]]
        numbers = [(name, pa.int64()) for name in ("place", "in_file", "cell")]
        return pa.schema([("number", pa.int64()), *texts, *numbers])

    @staticmethod
    def entries(database: Database, shape: Texts, rows: str) -> str:
        """From rows with all but a number. Theirs are below any new row's, and tell no order."""
        key = database.call(text_keys, "bigint", f"concat_ws('\x1f', {shape.key})")
        names = ", ".join(Index.schema(shape).names[1:])
        return f"(SELECT -2 - {key} AS number, {names} FROM {rows})"

    def ready_for(self, near: Neighbours, new: Placed) -> tuple["Index", Placed]:
        """With cells that suit the new texts too, and those texts in them."""
        extent = Extent(*map(sum, zip(self.extent, new.extent, strict=True)))
        if (
            self.survey
            and len(self.survey.cells.centres)
            and extent.texts <= _GROWTH * self.made_for
        ):
            survey = self.survey.with_shared(new.survey)
            placed = near.placed(new.texts, new.extent, survey)
            if skew_of(near, self.rows, placed) <= _DRIFT * self.skew:
                return replace(self, survey=survey), placed
        old = self._texts(near.shape)
        near = _within(near, "again")
        both = f"(SELECT * FROM {old} UNION ALL SELECT * FROM {new.texts})"
        extent = near.extent(both)
        survey = near.surveyed(both, extent).with_shared(new.survey)
        homes = _within(near, "kept").placed(old, extent, survey).homes
        names = ", ".join(Index.schema(near.shape).names[:-1])
        rows = near.work.database.keep(
            f"SELECT {names}, coalesce(homes.cell, {NONE}) AS cell "
            f"FROM {self.rows} AS kept LEFT JOIN {homes} AS homes USING (number)"
        )
        placed = near.placed(new.texts, new.extent, survey)
        skew = skew_of(near, rows, placed)
        return Index(rows, survey, near.extent(old), extent.texts, skew), placed

    def matches(self, near: Neighbours, new: Placed) -> list[str]:
        """Only the cells that a new text visits are read into a task."""
        shards, old = new.survey.cells.shards, self._texts(near.shape)
        cells = near.work.database.load(pa.table({"cell": range(len(shards)), "shard": shards}))
        visited = f"SELECT explode(probes) FROM {new.routed}"
        routed = (
            f"(SELECT * FROM {new.routed} UNION ALL SELECT number, true, {near.shape.key}, shard, "
            f"array(CAST(cell AS INT)) FROM {self.rows} AS kept JOIN {cells.named} AS cells "
            f"USING (cell) WHERE cell IN ({visited}))"
        )
        texts = f"(SELECT * FROM {new.texts} UNION ALL SELECT * FROM {old})"
        return near.matches(new._replace(texts=texts, routed=routed))

    def _texts(self, shape: Texts) -> str:
        return f"(SELECT number, true AS wanted, {shape.key} FROM {self.rows} WHERE cell <> {NONE})"


def skew_of(near: Neighbours, rows: str | None, new: Placed) -> float:
    """How many times as large as the mean a text's own cell is. A search costs that much more."""
    cells = f"SELECT cell FROM {new.homes}"
    cells += f" UNION ALL SELECT cell FROM {rows} WHERE cell <> {NONE}" if rows else ""
    sizes = f"(SELECT CAST(count(*) AS DOUBLE) AS size FROM ({cells}) GROUP BY cell)"
    ((squares, total),) = near.work.database.rows(
        f"SELECT sum(size * size), sum(size) FROM {sizes}"
    )
    return float(squares * len(new.survey.cells.shards) / total**2)


def _within(near: Neighbours, name: str) -> Neighbours:
    return replace(near, work=Within(near.work, name))
