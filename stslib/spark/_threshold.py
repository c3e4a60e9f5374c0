"""Chooses the score to cut at, from a labelled sample."""

import numpy as np

from stslib._errors import StsError
from stslib.evaluation.measures import GOOD_FROM, threshold_for
from stslib.models.labelled import Labelled, read_labelled
from stslib.models.model import SHIPPED_MODELS, load
from stslib.models.scorer import Scorer
from stslib.spark._scored import Scored


def choose_threshold(
    scored: Scored,
    precision: float | None,
    sample: str | None,
    label: str | None,
    good_from: float | None,
    model: str | None,
    min_score: float | None,
) -> dict[str, float] | None:
    if precision is None and sample is None:
        return None
    if precision is None or sample is None or min_score is not None:
        raise StsError(
            "--precision and --sample go together, in place of --min-score. Give both, "
            "and no --min-score."
        )
    pairs = read_labelled([sample], label=label)
    if sample == scored.name:
        scores = read_labelled([sample], label="sts_score").labels
    else:
        scores = _score_as_the_table_was(scored, pairs, model)
    usable = pairs.usable(~np.isnan(scores))
    labels = pairs.labels[usable]
    if good_from is None:
        good_from = labels.max() if len(np.unique(labels)) == 2 else GOOD_FROM
    if found := threshold_for(precision, scores[usable], labels >= good_from):
        return found
    raise StsError(
        f"no cut reaches a precision of {precision:g} on {sample}, "
        f"taking labels from {good_from:g} as good.\n"
        "Ask for less, or set --good-from."
    )


def _score_as_the_table_was(scored: Scored, pairs: Labelled, model: str | None) -> np.ndarray:
    signature = scored.record.get("signature", {})
    name = signature.get("model", "").rpartition(" ")[0]
    if model or name in SHIPPED_MODELS:
        scorer = Scorer(
            load(model or name), signature.get("dataset"), threshold=signature.get("threshold")
        )
        if scorer.signature["model"] == signature.get("model", scorer.signature["model"]):
            return np.array(scorer.score(pairs.a, pairs.b)["sts_score"], float)
    raise StsError(
        f"the sample needs the table's own model ({signature.get('model', 'unknown')}). "
        "Give its folder with --model."
    )
