"""Chooses the score to cut at, from a labelled sample."""

from typing import NamedTuple

import numpy as np

from stslib._errors import StsError
from stslib.curate.scored_inputs import ScoredInputs
from stslib.evaluation.measures import threshold_for
from stslib.models.labelled import read_labelled
from stslib.models.labels import lowest_good


class Calibration(NamedTuple):
    precision: float
    sample: str
    label: str | None
    good_from: float | None

    def threshold(self, inputs: ScoredInputs, is_input: bool) -> dict[str, float]:
        pairs = read_labelled([self.sample], label=self.label)
        if is_input and inputs.is_scored:
            scores = read_labelled([self.sample], label="sts_score").labels
        else:
            scores = inputs.scorer.scores(pairs.a, pairs.b)
        usable = pairs.usable(~np.isnan(scores))
        if not len(labels := pairs.labels[usable]):
            raise StsError(f"no pair of {self.sample} has both a score and a label. Check --label.")
        good_from = lowest_good(labels) if self.good_from is None else self.good_from
        if found := threshold_for(self.precision, scores[usable], labels >= good_from):
            return found
        raise StsError(
            f"no cut reaches a precision of {self.precision:g} on {self.sample}, "
            f"taking labels from {good_from:g} as good.\n"
            "Ask for less, or set --good-from."
        )
