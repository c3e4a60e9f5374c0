"""Finds the sentences of a scored table that say the same as some of a list."""

from dataclasses import dataclass

from stslib._progress import Progress
from stslib.curate.search.judge import Judge
from stslib.curate.search.matches import SCHEMA
from stslib.curate.search.spread import Search
from stslib.curate.search.stages import Stages
from stslib.pipeline.engine import View
from stslib.pipeline.scored import Scored


@dataclass(frozen=True)
class Leaks:
    stages: Stages
    judge: Judge

    def keys(self, scored: Scored, rows: str, listed: View, progress: Progress) -> str:
        """A query of the leaking sentences' keys, as k."""
        sides = " UNION ".join(f"SELECT {side} AS t FROM {rows}" for side in scored.sides_sql)
        query = (
            f"SELECT sts_key(t), false, '', t FROM ({sides}) AS sides WHERE t IS NOT NULL "
            f"UNION ALL SELECT sts_key(c0), true, '', c0 FROM {listed.name} GROUP BY c0"
        )
        parts = Search(self.stages, scored.database, self.judge, progress).matches(query, 1, True)
        return f"(SELECT DISTINCT c0 AS k FROM {scored.database.parts(parts, SCHEMA).name})"
