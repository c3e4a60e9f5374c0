"""The whole of a cut, for every interface: choose it, apply it, and say what it did."""

from typing import NamedTuple

from stslib._errors import StsError
from stslib._progress import Progress
from stslib.corpus.detection.columns import find_column
from stslib.filters.apply import Filtered, judged, prepared
from stslib.filters.groups import losses_by
from stslib.filters.presets import for_model
from stslib.filters.rules.rule import RISE, Context, Settings
from stslib.filters.sample import Sample
from stslib.models.training.labelled import Labelled


class Questions(NamedTuple):
    """What the user asks of a cut, besides its rules."""

    preset: str | None = None
    sample: Labelled | None = None
    precision: float | None = None  # that the cut is to have on the sample
    good_from: float | None = None
    by: str | None = None

    def check(self, settings: Settings) -> None:
        if self.precision is not None and (self.sample is None or "min_score" in settings):
            raise StsError(
                "--precision and --sample go together, in place of --min-score. Give both, "
                "and no --min-score."
            )


def cut(
    job: Context, asked: Questions, keeps_removed: bool, progress: Progress
) -> tuple[Filtered, Settings]:
    """Takes a job with the settings of `settings_from`. Gives those that it came to, as well."""
    asked.check(job.settings)
    scored = job.scored
    by = asked.by and find_column(asked.by, scored.names, scored.name)
    settings = for_model(job.settings, asked.preset, scored.record)
    movable = [name for name in ("min_confidence",) if name in settings.keys() - job.settings]
    job = prepared(job._replace(settings=settings))

    sample = None
    if asked.sample:
        progress.begin("trying the rules on the sample")
        sample = Sample.of(job, asked.sample, asked.good_from)
    if sample and asked.precision is not None:
        ((name, least),) = sample.cut_for(asked.precision, ["min_score", *movable]).items()
        moved = {name: least} | ({RISE: 0} if name == "min_score" and RISE in settings else {})
        settings, job = settings | moved, job._replace(settings=job.settings | moved)
        sample = sample.cut_at(name, least)

    found = judged(job, keeps_removed or bool(by), progress)
    if sample:
        if "top" in settings:
            ((least,),) = scored.database.rows(f"SELECT min({scored.score_sql}) FROM {found.kept}")
            sample = sample.cut_at("min_score", 6 if least is None else least, "top")
        cuts = {
            "threshold": settings.get("min_score"),
            "confidence": settings.get("min_confidence"),
        }
        found.result["sample"] = cuts | sample.figures
    if by:
        found.result["by"] = losses_by(scored, by, found)
    return found, settings
