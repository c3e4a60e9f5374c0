"""Chooses the score to cut at, from a labelled sample."""

import numpy as np

from stslib._errors import StsError
from stslib.evaluation.measures import threshold_for
from stslib.models.labelled import Labelled, read_labelled
from stslib.models.labels import lowest_good
from stslib.models.loading import load
from stslib.models.model import Model, scorer_of
from stslib.models.names import model_to_go_on_with
from stslib.pipeline.table import Table


def choose_threshold(
    table: Table,
    precision: float | None,
    sample: str | None,
    label: str | None,
    good_from: float | None,
    model: str | None,
    min_score: float | None,
) -> dict[str, float]:
    if precision is None or sample is None or min_score is not None:
        raise StsError(
            "--precision and --sample go together, in place of --min-score. Give both, "
            "and no --min-score."
        )
    pairs = read_labelled([sample], label=label)
    if sample == table.name:
        scores = read_labelled([sample], label="sts_score").labels
    else:
        scores = _score_as_the_table_was(table, pairs, model)
    usable = pairs.usable(~np.isnan(scores))
    labels = pairs.labels[usable]
    if not len(labels):
        raise StsError(f"no pair of {sample} has both a score and a label. Check --label.")
    good_from = lowest_good(labels) if good_from is None else good_from
    if found := threshold_for(precision, scores[usable], labels >= good_from):
        return found
    raise StsError(
        f"no cut reaches a precision of {precision:g} on {sample}, "
        f"taking labels from {good_from:g} as good.\n"
        "Ask for less, or set --good-from."
    )


def _score_as_the_table_was(table: Table, pairs: Labelled, model: str | None) -> np.ndarray:
    signature = table.record.signature
    loaded = own_model(table, model)
    scorer = scorer_of(loaded, signature.get("dataset"), threshold=signature.get("threshold"))
    return scorer.scores(pairs.a, pairs.b)


def own_model(table: Table, given: str | None) -> Model:
    """The one that scored the table."""
    began = table.record.model
    if given or began.shipped:
        loaded = load(model_to_go_on_with(given, began))
        if began.hash in ("", loaded.hash):
            return loaded
    raise StsError(
        f"this needs the table's own model ({' '.join(began).strip() or 'unknown'}). "
        "Give its folder with --model."
    )
