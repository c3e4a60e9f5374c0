"""The open sets that show what a paraphrase corpus should keep, and what it should not."""

import random
import re

import numpy as np
import pandas as pd

from tools.distil.manufacture import Editor
from tools.distil.minimal_pairs import minimal_pairs
from tools.distil.sources import Sources, sentence_key, split_of

SIDES = ["sentence1", "sentence2"]
REWORDINGS = (
    "tatoeba_paraphrases sgdx_descriptions stackexchange_rewrites onestop_news wikisplit "
    "disfl_qa mlqe_pe"
).split()
_CONTRASTS = 2_000  # pairs of each kind
_OF_A_KIND = 1_000  # translations of a language: with a negation, with a number, and with neither
_NOT = r" not\b|n['’]t\b| never\b"
_HELD_OUT = 0.3  # of each set, for dev and test together
_GOOD_TRANSLATION = 0.7  # the quality from which a post-edit says what the machine's text says


def open_pairs(sources: Sources) -> pd.DataFrame:
    """With `corpus`, `split`, and `same`, which is 1 or 0. The labels are the sets' own."""
    sets = {name: sources.pairs[name] for name in (*REWORDINGS, "paws_wiki")}
    sets["mlqe_pe"] = sets["mlqe_pe"].query(f"label >= {_GOOD_TRANSLATION}").assign(label=1)
    for name in ("snli", "snli_counterfactual", "wiki_nli"):
        sets[name] = sources.pairs[name].query("label < 1").assign(label=0)
    sets["edited_contradictions"] = edited_contradictions(sources.pairs["snli_counterfactual"])
    pairs = pd.concat(rows.assign(corpus=name) for name, rows in sets.items())
    pairs["split"] = [split_of(text, _HELD_OUT) for text in pairs["sentence1"]]
    pairs.loc[pairs["corpus"] == "paws_wiki", "split"] = "train"  # it has splits of its own
    paws = (
        sources.held_out_pairs("paws_wiki", split).assign(corpus="paws_wiki", split=split)
        for split in ("dev", "test")
    )
    return pd.concat([pairs, *paws], ignore_index=True).rename(columns={"label": "same"})


def edited_contradictions(rows: pd.DataFrame) -> pd.DataFrame:
    """Two versions of a sentence. Beside a third, one gives entailment and one contradiction."""
    entailed, contradicted = (rows[rows["label"] == label][SIDES] for label in (1, 0))
    versions = (
        entailed.merge(contradicted, on=side).drop(columns=side).set_axis(SIDES, axis=1)
        for side in SIDES
    )
    return pd.concat(versions).drop_duplicates().assign(label=0)


def without(pairs: pd.DataFrame, held_out: pd.DataFrame) -> pd.DataFrame:
    """The pairs that share no sentence with those."""
    known = {sentence_key(text) for side in SIDES for text in held_out[side]}
    has_one = [pairs[side].map(sentence_key).isin(known) for side in SIDES]
    return pairs[~(has_one[0] | has_one[1])]


def changed_facts(same: pd.DataFrame) -> pd.DataFrame:
    """From pairs that say the same: each with one thing changed in its second side, by rule."""
    editor = Editor(list(same["sentence2"][::5]), random.Random(0))
    edits = [editor.negate] * 2 + [editor.name, editor.swap_roles, editor.antonym]
    made = []
    for a, b in zip(same["sentence1"], same["sentence2"], strict=True):
        changed = [editor.draw.choice(edits)(b), _with_another_number(a, b, editor.draw)]
        made += [(a, each, 0) for each in changed if each != b]
    return pd.DataFrame(made, columns=[*SIDES, "same"])


def contrasts(sources: Sources) -> pd.DataFrame:
    """Voices, directions and amounts, each in a form that keeps the sense and one that does not."""
    texts = [text for name in ("everyday", "world_news") for text in sources.sentences[name]]
    made = minimal_pairs(texts, _CONTRASTS)
    return pd.DataFrame([(*p, int(s > 4)) for p, s in made.items()], columns=[*SIDES, "same"])


def translations(sources: Sources) -> pd.DataFrame:
    """True ones, each also with a negation lost or added, or with another number."""
    rows = sources.translations("train").sample(frac=1, random_state=0)
    kinds = np.select(
        [rows["english"].str.contains(_NOT), rows["text"].str.contains(r"\d")], [1, 2]
    )
    rows = rows[rows.groupby([rows["language"], kinds]).cumcount() < _OF_A_KIND]
    editor = Editor([], random.Random(0))
    made = []
    for english, text in zip(rows["english"], rows["text"], strict=True):
        plain = re.sub(r"(?i)\bcan(?:'t|not)", "can not", english).replace("won't", "will not")
        flipped = re.sub(_NOT, "", plain, count=1)
        if flipped == plain and editor.draw.random() < 0.3:
            flipped = editor.negate(plain)
        renumbered = _with_another_number(text, text, editor.draw)
        made.append((english, text, 1))
        made += [(flipped, text, 0)] * (flipped != plain)
        made += [(english, renumbered, 0)] * (renumbered != text)
    return pd.DataFrame(made, columns=[*SIDES, "same"])


def _with_another_number(a: str, b: str, draw: random.Random) -> str:
    shared = [number for number in re.findall(r"\d+", b) if number in a]
    if not shared:
        return b
    old = draw.choice(shared)
    return b.replace(old, str(int(old) + draw.randint(1, draw.choice([3, 9, 99]))), 1)
