"""Chooses multi-1's words and pieces: the multilingual teacher's, and common whole words."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import regex
from transformers import AutoTokenizer

from stslib.lexicon.learned import ALIASES
from stslib.text.arrays import encoded
from stslib.text.pieces import UNSPACED, WORD_START, piece_tokenizer, spelt_out
from tools.distil import teachers
from tools.distil.vocabulary import Vocabulary, on_main_axes

_PIECES, _OTHERS = 123_000, 1_500  # the others are numbers and symbols
_OF_LETTERS = regex.compile(rf"{WORD_START}?[\p{{L}}\p{{M}}]+")
_IS_UNSPACED = regex.compile(rf"{WORD_START}?[{UNSPACED}]+")
# These scripts have no other language to share the teacher's pieces with, so all of them stay.
_ALWAYS_KEPT = regex.compile(rf"{WORD_START}?([{UNSPACED}\p{{Hangul}}]+|[\x00-\u097f])")
_UNSPACED_WORD = regex.compile(r"[\p{Katakana}ー]{3,10}|\p{Han}{2}")
_STICKING = 0.08  # how much of their two characters' use a word must be
_WHOLE_WORD_SCORE = -12.0


def multi_vocabulary(texts: pd.DataFrame) -> Vocabulary:
    counts, pieces = multi_words(texts)
    rows = [row for row, word in enumerate(counts) if word in ALIASES]  # German "wo" is not "will"
    splitting = encoded(pieces).stored("pieces")
    splitting["piece_scores"] = np.array(list(pieces.values()), np.float16)
    words = [word.removeprefix("-") for word in counts]
    vectors = on_main_axes(teachers.embed_words(teachers.MULTI_WORD_TEACHERS, words), counts)
    return Vocabulary(counts, 1e6, vectors, np.array([rows, rows], np.int32).T, splitting)


def multi_words(texts: pd.DataFrame) -> tuple[dict[str, float], dict[str, float]]:
    """From `text` and `language`: the table's counts, and the tokeniser's scores."""
    pieces = _teachers_pieces()
    tokenizer = piece_tokenizer(list(pieces.items()))
    words = _frequencies(texts, {WORD_START: 0.0})  # with no pieces, every word stays whole
    words = dict(sorted((words | _unspaced_words(texts)).items(), key=lambda item: -item[1]))
    needed, whole = {WORD_START, *filter(_ALWAYS_KEPT.fullmatch, pieces)}, {}
    for word, cut in zip(words, tokenizer.encode_batch(list(words)), strict=True):
        known = [piece for piece in cut.tokens if piece in pieces]
        needed.update(known)
        start = "" if _IS_UNSPACED.fullmatch(word) else WORD_START
        is_word = _OF_LETTERS.fullmatch(word) and (start or _UNSPACED_WORD.fullmatch(word))
        if is_word and len(known) > 1 and start + word not in pieces:
            whole[start + word] = max(_WHOLE_WORD_SCORE, _score_of(known, pieces) + 0.5)
    chosen = {piece: pieces[piece] for piece in sorted(needed)}
    chosen |= dict(list(whole.items())[: _PIECES - len(chosen)])
    found = _frequencies(texts, chosen)
    counts = Counter[str]()
    others = [token for token in found if not _OF_LETTERS.fullmatch(token)][:_OTHERS]
    entries = list(dict.fromkeys([*chosen, *others]))
    for piece, word in zip(entries, spelt_out(pa.array(entries)).to_pylist(), strict=True):
        counts[word] += found.get(piece, 0)  # type: ignore[assignment]
    return {word: n for word, n in counts.most_common() if word.strip("-\n")}, chosen


def _score_of(cut: list[str], pieces: dict[str, float]) -> float:
    return sum(pieces[piece] for piece in cut if piece != WORD_START)


def _unspaced_words(texts: pd.DataFrame) -> dict[str, float]:
    """Times in a million: runs of katakana, and two characters that often stand together."""
    text = " ".join(texts["text"][texts["language"].isin(["ja", "zh"])].unique())
    singles, runs = Counter(text), Counter(regex.findall(r"[\p{Katakana}ー]{3,}", text))
    for two, count in Counter(regex.findall(r"\p{Han}{2}", text, overlapped=True)).items():
        if count > 3 and count > _STICKING * (singles[two[0]] * singles[two[1]]) ** 0.5:
            runs[two] = count
    return {word: 4e6 * (count - 0.9) / len(text) for word, count in runs.items()}


def _teachers_pieces() -> dict[str, float]:
    """In lower case, with the chances of all a piece's spellings summed."""
    tokenizer = AutoTokenizer.from_pretrained(teachers.MULTILINGUAL).backend_tokenizer
    listed = json.loads(tokenizer.to_str())["model"]["vocab"]
    pieces: dict[str, float] = {WORD_START: -4.0}
    for piece, score in listed:
        if _OF_LETTERS.fullmatch(piece):
            piece = piece.lower().replace("i̇", "i")
            piece = piece.lstrip(WORD_START) if _IS_UNSPACED.fullmatch(piece) else piece
            pieces[piece] = float(np.logaddexp(pieces.get(piece, -np.inf), score))
    return pieces


def _frequencies(texts: pd.DataFrame, pieces: dict[str, float]) -> dict[str, float]:
    """Times in a million, in the language where that is highest. The commonest come first."""
    tokenizer, found = piece_tokenizer(list(pieces.items())), []
    for _, some in texts.groupby("language"):
        blocks = [" ".join(block) for block in np.array_split(some["text"].unique(), 200)]
        tokens = pa.chunked_array(
            [row.tokens for row in tokenizer.encode_batch(blocks)], pa.string()
        )
        values, counts = (side.to_numpy(False) for side in pc.value_counts(tokens).flatten())
        found.append(pd.Series(counts, values).drop(WORD_START, errors="ignore"))
    # A small language's text would give a word that it has once a large share.
    shares = pd.concat((counts - 0.9) / counts.sum() for counts in found).groupby(level=0).max()
    return dict((1e6 * shares).sort_values(ascending=False, kind="stable").items())
