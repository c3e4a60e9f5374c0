"""Fits the judge. It is calibrated and measured on corpora that it was not fitted to."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import stslib
from stslib import _store
from stslib._home import SHIPPED
from stslib._store import Arrays
from stslib.judge import leaks
from stslib.judge.judge import IN_DOUBT, NAME, Judge
from stslib.judge.network import log_odds
from stslib.judge.verdict import STRICT
from stslib.judge.words import Dictionary
from stslib.lexicon.lexicon import word_tables
from stslib.model import scorer_of
from stslib.models.contextual.encoder import fetched
from stslib.models.contextual.entailment import PUBLISHED, Entailment
from stslib.text.arrays import decoded, restored
from stslib.text.pairs import as_texts
from stslib.text.remainders import bare, remainders
from tools.distil.judge.corpora import LANGUAGES
from tools.distil.judge.descent import Descent, Examples, descended
from tools.distil.judge.labels import labelled_pairs
from tools.distil.judge.leak_lessons import leak_lessons
from tools.distil.judge.lessons import english_lessons, translated_lessons, typo_lessons
from tools.distil.judge.senses import compile_senses, compile_spellings
from tools.distil.sources import Sources

log = logging.getLogger(__name__)

_FOLDS = 8
SAME = {"same": 1, "arguable": 0.5, "different": 0}
_LOWEST = 3.0  # the score of a weak pair that is learned from as the same
_USUAL_SIZE = 1_000  # labelled pairs of a corpus. Those of a larger one count for less
_FOR_DUPLICATES, _FOR_LEAKS = Descent(drawn=32), Descent(drawn=96)
_RAREST = 6  # times as much does a different pair count, at most
_READ_ONE_IN = 8  # of our own pairs goes to the cross-encoder, which is slow
_CAUTION = 0.45  # log odds that `multi` gives up, since it errs more often in its other languages
_AS_LEAKS = 40_000  # labelled pairs, and as many weak ones


def rebuild_judge(sources: Sources) -> None:
    words = decoded(restored(word_tables(("learned", "context")).parts["learned"], "words"))
    senses = compile_senses(words) | compile_spellings(sources.articles)
    typos = typo_lessons(sources).assign(origin="typos", corpus="typos", verdict="same")
    labelled, english = pd.concat([labelled_pairs(sources), typos]), english_lessons(sources)
    both = pd.concat([english.sample(frac=0.6, random_state=0), translated_lessons(sources)])
    in_english = ~labelled["corpus"].isin(LANGUAGES)
    parts, measured = {"senses": senses}, dict[str, Any]()
    for table, pairs, weak in (
        ("en-2", labelled[in_english], english),
        ("multi-1", labelled, both),
    ):
        base = scorer_of(stslib.load(table))
        judge, pairs = Judge(base, base, Dictionary.of(table, senses), {}), with_weak(pairs, weak)
        weights, figures = for_duplicates(judge, pairs)
        weights["leaks"] = for_leaks(judge, sources, pairs)
        parts |= {f"{table}-{use}": arrays for use, arrays in weights.items()}
        measured |= figures
    _store.write(SHIPPED / "judge", "judge", {"name": NAME, "measured": measured}, parts)


def with_weak(labelled: pd.DataFrame, weak: pd.DataFrame) -> pd.DataFrame:
    weak = weak.drop_duplicates(["sentence1", "sentence2"]).assign(origin="weak", corpus="weak")
    labelled = labelled.assign(same=labelled["verdict"].map(SAME))
    return pd.concat([labelled, weak], ignore_index=True).astype({"same": float})


def for_duplicates(judge: Judge, pairs: pd.DataFrame) -> tuple[dict[str, Arrays], dict[str, Any]]:
    """The weights, by their use. And the figures of the same fit, with each corpus left out."""
    left = remainders(*bare(as_texts(pairs["sentence1"]), as_texts(pairs["sentence2"])))
    edits, signals = judge.aligned(left, np.full(len(pairs), np.nan))
    is_weak, is_judged = (np.asarray(pairs["origin"] == each) for each in ("weak", "judged"))
    is_open = edits.sameness < 1
    weights = np.where(is_weak, 1, _weights(pairs, is_open))
    examples, folds = (
        Examples.of(signals, pairs["same"].to_numpy(), weights),
        folds_by_corpus(pairs),
    )
    # A shared prompt may bring any two texts before the judge, so it must know unlike ones too.
    is_credible = (signals.of_pairs[:, 0] >= _LOWEST) | (examples.same == 0)
    weak = np.flatnonzero(is_open & is_weak & is_credible)

    fits, odds = [], np.zeros(len(pairs))
    for fold in range(_FOLDS + 1):  # the last leaves nothing out
        log.info("fit %d of %d", fold + 1, _FOLDS + 1)
        seen = np.flatnonzero(is_open & ~is_weak & (folds != fold))
        fits.append(descended(examples, seen, weak, _FOR_DUPLICATES))
        if len(rows := np.flatnonzero(~is_weak & (folds == fold))):
            odds[rows] = log_odds(fits[-1], examples.take(rows))[0]
    is_natural = np.asarray(pairs["origin"].isin(["judged", "near"])) & is_open
    rows = np.flatnonzero(is_natural & (odds > 0))
    calibration = _regressed(odds[rows, None], examples.same[rows])
    calibration[-1] -= 0 if judge.vocabulary.is_english_only else _CAUTION
    *held_out, whole = ({"duplicates": fit | {"calibration": calibration}} for fit in fits)
    judges = [replace(judge, weights=each) for each in held_out]
    measured = {judge.base.traits.name: _measured(judges, pairs[~is_weak], folds[~is_weak])}
    if judge.vocabulary.is_english_only:
        entailment, odds = Entailment(fetched(PUBLISHED)), np.polyval(calibration, odds)
        is_read = is_natural & (is_judged | (np.arange(len(pairs)) % _READ_ONE_IN == 0))
        asked = np.flatnonzero(is_read & (odds > IN_DOUBT[0]) & (odds < IN_DOUBT[1]))
        rows, chances = entailment.read(left.a, left.b, asked)
        given, same = np.column_stack([odds[rows], chances]), examples.same[rows]
        for fold, each in enumerate([*held_out, whole]):
            seen = folds[rows] != fold
            each["entailment"] = {"head": _regressed(given[seen], same[seen])}
        judges = [replace(each, entailment=entailment) for each in judges]
        measured["accurate-3"] = _measured(judges, pairs[is_judged], folds[is_judged])
    return whole, measured


def for_leaks(judge: Judge, sources: Sources, pairs: pd.DataFrame) -> Arrays:
    drawn = pairs[pairs["origin"] != "typos"].sample(frac=1, random_state=0)
    drawn = drawn[
        (drawn["origin"] == "written")
        | (drawn.groupby(drawn["origin"] == "weak").cumcount() < _AS_LEAKS)
    ]
    lessons = leak_lessons(sources, judge.base, drawn)
    items, passages, contexts = (as_texts(lessons[name]) for name in ("item", "passage", "context"))
    edits, signals = leaks.aligned(judge, items, passages, contexts, lessons["score"].to_numpy())
    sizes = lessons.groupby(["corpus", "same"])["same"].transform("size").clip(_USUAL_SIZE / 5)
    is_weak, is_open = np.asarray(lessons["corpus"] == "labelled"), edits.sameness < 1
    weights = np.where(is_weak, 0.7, np.sqrt(_USUAL_SIZE / sizes)) * (1 + lessons["same"])
    examples = Examples.of(signals, lessons["same"].to_numpy(), weights.to_numpy())
    rows = np.flatnonzero(is_open & ~is_weak), np.flatnonzero(is_open & is_weak)
    return descended(examples, *rows, _FOR_LEAKS)


def _weights(pairs: pd.DataFrame, is_open: np.ndarray) -> pd.Series:
    """No corpus drowns the rest. And where few pairs differ, each of those counts for more."""
    sizes = pd.Series(is_open).groupby(pairs["corpus"]).transform("sum").clip(_USUAL_SIZE / 2)
    differs = (pairs["same"] == 0) & (pairs["origin"] == "judged")
    rarity = (_USUAL_SIZE / 2 / differs.groupby(pairs["corpus"]).transform("sum")).clip(1, _RAREST)
    trust = pairs["origin"].map({"judged": 2, "written": 2}).fillna(1)
    return np.sqrt(_USUAL_SIZE / sizes) * trust * rarity.where(differs, 1)


def folds_by_corpus(pairs: pd.DataFrame, count: int = _FOLDS) -> np.ndarray:
    """Whole corpora, dealt so that each fold has about as many of the judged pairs."""
    judged = pairs["corpus"][pairs["origin"] == "judged"].value_counts().index
    names = [*judged, *sorted(set(pairs["corpus"]) - set(judged))]
    return np.asarray(pairs["corpus"].map({name: n % count for n, name in enumerate(names)}))


def _regressed(features: np.ndarray, same: np.ndarray) -> np.ndarray:
    """The weights, and then the bias. An arguable pair counts for neither side."""
    is_clear = same != SAME["arguable"]
    fit = LogisticRegression(max_iter=1_000).fit(features[is_clear], same[is_clear])
    return np.append(fit.coef_[0], fit.intercept_)


def _measured(judges: list[Judge], pairs: pd.DataFrame, folds: np.ndarray) -> dict[str, Any]:
    """Each fold's pairs go through the whole of the judge that has not seen them."""
    pairs = pairs.assign(confidence=0.0)
    for fold, judge in enumerate(judges):
        sides = (as_texts(pairs[side][folds == fold]) for side in ("sentence1", "sentence2"))
        pairs.loc[folds == fold, "confidence"] = judge.duplicates(*sides).confidences
    kinds = pairs["origin"].mask(pairs["corpus"].isin(LANGUAGES), "other languages")
    figures = {kind: figures_of(some, STRICT) for kind, some in pairs.groupby(kinds)}
    log.info("%s", figures)
    return figures


def figures_of(pairs: pd.DataFrame, cut: float) -> dict[str, float]:
    is_merged = pairs["confidence"] >= cut
    is_same, differs = (pairs["verdict"] == each for each in ("same", "different"))
    figures = {
        "merged_but_different": differs[is_merged].mean(),
        "same_and_found": is_merged[is_same].mean(),
        "worst_corpus": is_merged[differs].groupby(pairs["corpus"][differs]).mean().max(),
    }
    return {name: round(float(np.nan_to_num(value)), 4) for name, value in figures.items()}
