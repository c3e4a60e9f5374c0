"""Fits the judge of paraphrases, and measures it on corpora that it was not fitted to."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from stslib import _store
from stslib._home import SHIPPED
from stslib._store import Arrays
from stslib.filters.presets import CUTS, settings_from
from stslib.judge.judge import UNLIKE, Judge
from stslib.judge.network import log_odds
from stslib.judge.paraphrases import IN_DOUBT, NAME, aligned
from stslib.text.pairs import as_texts
from stslib.text.remainders import Remainders
from stslib.text.wording import overlap
from tools.distil.judge.corpora import LANGUAGES
from tools.distil.judge.descent import Descent, Examples, descended
from tools.distil.judge.fitting import SAME, folds_by_corpus
from tools.distil.judge.labels import labelled_pairs
from tools.distil.judge.lessons import english_lessons
from tools.distil.judge.rewordings import (
    REWORDINGS,
    SIDES,
    changed_facts,
    contrasts,
    open_pairs,
    translations,
    without,
)
from tools.distil.sources import Sources

log = logging.getLogger(__name__)

_FOLDS = 4
# Half the words are hidden, or it learns each corpus by heart.
_DESCENT = Descent(drawn=64, decay=0.5, hidden_words=0.5)
_MEMBERS = {"en-2": 4, "multi-1": 1}  # every word of a translation is an edit, which is slow
_TRUST = {"judged": 2.5, "near": 0.7, "written": 1.5, "open": 0.6, "weak": 1}
_OF_A_SET = 4_000  # open pairs with each label, at most
_RECALL = 0.8  # of the judged pairs that are the same, at which the others are counted


def rebuild_paraphrases(sources: Sources) -> None:
    english, translated = lessons(sources)
    weights = {"multi-1": fitted(Judge.shipped("multi-1"), pd.concat([english, translated]), [])[0]}
    weights["en-2"], left_out = fitted(Judge.shipped("en-2"), english, range(_FOLDS))
    measured = _figures(left_out)
    _store.write(SHIPPED / "paraphrases", "judge", {"name": NAME, "measured": measured}, weights)


def lessons(sources: Sources) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those in English, and the others. No held-out sentence of an open set is learned from."""
    labelled = labelled_pairs(sources).assign(same=lambda t: t["verdict"].map(SAME), split="train")
    opened = open_pairs(sources).assign(origin="open").sample(frac=1, random_state=0)
    held_out = opened[opened["split"] != "train"]
    own = without(opened[opened["split"] == "train"], held_out)
    own = own[own.groupby(["corpus", "same"]).cumcount() < _OF_A_SET]
    made = [english_lessons(sources)[::2], changed_facts(own[own["same"] == 1]), contrasts(sources)]
    weak = pd.concat(made).drop_duplicates(SIDES).assign(origin="weak", corpus="", split="train")
    translated = translations(sources).assign(origin="open", corpus="translations", split="train")
    is_judged, is_foreign = labelled["origin"] == "judged", labelled["corpus"].isin(LANGUAGES)
    learned = without(pd.concat([labelled[~is_judged & ~is_foreign], own, weak]), held_out)
    english = pd.concat([labelled[is_judged], learned, held_out])
    return english, pd.concat([labelled[is_foreign], translated])


def fitted(judge: Judge, pairs: pd.DataFrame, tried: Sequence[int]) -> tuple[Arrays, pd.DataFrame]:
    """The weights. And the pairs of the `tried` folds, as a fit without them judges them."""
    pairs = pairs.assign(score=judge.base.scores(*(pairs[side] for side in SIDES)))
    pairs = pairs[pairs["score"] >= UNLIKE].astype({"same": float}).reset_index(drop=True)
    whole = Remainders.whole(*(as_texts(pairs[side]) for side in SIDES))
    edits, signals, _ = aligned(judge, whole, pairs["score"].to_numpy())
    examples = Examples.of(signals, pairs["same"].to_numpy(), pairs["origin"].map(_TRUST).values)
    is_open = edits.sameness < 1
    is_weak = np.asarray(pairs["origin"] == "weak")
    is_learned = is_open & ~is_weak & np.asarray(pairs["split"] == "train")
    weak = np.flatnonzero(is_open & is_weak)
    is_kept_in = (pairs["origin"] == "open") & ~pairs["corpus"].isin(REWORDINGS)
    folds = np.where(is_kept_in, -1, folds_by_corpus(pairs, _FOLDS))
    is_measured = np.asarray((pairs["origin"] == "judged") | (pairs["split"] == "test"))

    how = _DESCENT._replace(members=_MEMBERS[judge.base.traits.name])
    confidences = np.where(is_open, np.nan, 1)
    for fold in [*tried, _FOLDS]:  # the last leaves nothing out
        log.info("fitting for %s, without fold %d", judge.base.traits.name, fold)
        weights = descended(examples, np.flatnonzero(is_learned & (folds != fold)), weak, how)
        if len(rows := np.flatnonzero(is_open & is_measured & (folds == fold))):
            confidences[rows] = expit(log_odds(weights, examples.take(rows), doubt=IN_DOUBT)[0])
    shared = np.asarray(overlap(whole.a, whole.b))
    return weights, pairs.assign(confidence=confidences, overlap=shared)[is_measured]


def _figures(pairs: pd.DataFrame) -> dict[str, Any]:
    preset = CUTS | settings_from({}, "paraphrases")
    judged = pairs[pairs["origin"] == "judged"]
    cut = judged["confidence"][judged["same"] == 1].quantile(1 - _RECALL)
    is_kept = pairs["confidence"] >= preset["min_confidence"]
    is_alike = (pairs["score"] >= preset["min_score"]) & (pairs["overlap"] <= preset["max_overlap"])
    bold = pairs[is_alike & pairs["corpus"].isin(REWORDINGS)]
    figures = {
        "different_among_kept": (judged["same"][judged["confidence"] >= cut] == 0).mean(),
        **is_kept[judged.index].groupby(judged["verdict"]).mean().add_suffix("_kept"),
        **is_kept[bold.index].groupby(bold["corpus"]).mean().add_suffix("_kept"),
    }
    log.info("%s", figures)
    return {name: round(float(value), 3) for name, value in figures.items()}
