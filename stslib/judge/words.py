"""Texts as the judge reads them: whole words, numbers and symbols, without plain punctuation."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._store import Arrays
from stslib.features.batch import Batch
from stslib.features.sentence_vectors import sentence_vectors
from stslib.lexicon.learned import ALIASES, MATCH_WEIGHT, SUM_WEIGHT, LearnedTable
from stslib.lexicon.lexicon import CONTEXT, Lexicon, word_tables
from stslib.models.lexical.recipe import read_recipe
from stslib.text.arrays import Ragged, from_arrow, restored, to_arrow
from stslib.text.hashing import index_of, keys_of
from stslib.text.negation import negation_in
from stslib.text.patterns import has
from stslib.text.splitting import normalised, split_tokens
from stslib.text.tokens import Forms, Tokeniser, Tokens
from stslib.text.units import unit_numbers

WORD, NEGATION, NUMBER, SYMBOL, BRACKET, HYPHEN, MARK = range(7)  # the kinds of token
WEIGHT, TOPICALITY, RARITY, IS_UNKNOWN, IS_CAPITAL, LENGTH = range(6)  # the columns of `traits`
SENSES, OPPOSITES, PARENTS = (0, 8), (8, 11), (11, 14)  # the columns of `senses`, from and to
UNLISTED, LISTED, NAME = range(3)  # how the dictionary has a spelling

_STRUCK = [("≠", "!="), ("∉", "¬∈"), ("≢", "¬≡"), ("⊄", "¬⊂"), ("⊈", "¬⊆"), ("∄", "¬∃")]
_RAISED = [(digit, f"^{value}") for value, digit in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")]
# Where a mark is an operator, it is given a symbol of its own. No rule looks past a space.
_RESPELLINGS = (
    (r"(?i)\bcannot\b", "can not"),
    (r"(?i)([a-mo-z])'t\b", r"\1n't"),  # "did't" is negated too
    ("(ません|なかっ|ない)", r"不\1"),  # each character is a token, so one must stand for these
    (r"(?i)\btwice\b", "2 times"),
    (r"(?i)\bthrice\b", "3 times"),
    (r"^\(?([A-Za-z])\)(\s*)$", r"\1\2"),  # the label of a choice
    (r"([$€£¥])(\d+([.,]\d+)*)", r"\2\1"),
    (r"(^|[^A-Za-z])[-–](\.?\d)", r"\1−\2"),
    (r"(^|[^\d.A-Za-z])\.(\d)", r"\1 0.\2"),
    (r"(^|[\s(\[&|=])!([A-Za-z(])|!(=)", r"\1¬\2\3"),
    (r"\[:", "[∶"),
    (r":\]", "∶]"),
    (r"(?i)(\d)(st|nd|rd|th)\b", r"\1"),
    (r"(\d)([A-Za-z])", r"\1 \2"),
    (r"([A-Za-z])(\d)", r"\1 \2"),
)
_MAY_BE_RESPELT = "|".join(f"({old})" for old, _ in _RESPELLINGS)
_SIGNS = {"%": "percent", "$": "dollars", "€": "euros", "£": "pounds", "¥": "yen", "&": "and"}
_SIGNS |= {"+": "plus", "°": "degrees", "×": "*", "÷": "/", "−": "-", "–": "-"}
_NAMES = {name: value for name, value in ALIASES.items() if name not in ("ca", "wo")}
_KINDS = {
    HYPHEN: r"^[-–]$",
    MARK: r"^[.,;:!?'\"`_‐‑—«»„‹›¿¡·•、。「」『』،؟।]$",
    BRACKET: r"^[()\[\]{}]$",
    NUMBER: r"^\d",
    SYMBOL: r"^[^\pL\pM\pN']$",
}
# "ten" is Polish for "this"
_SPELT_NUMBERS = (w for w, value in ALIASES.items() if value.isdigit() and w not in ("one", "ten"))
_AMOUNTS = "dozens|hundreds|thousands|millions|billions"
_NUMERAL = rf"^([IVX]{{2,}}|(?i:{'|'.join([*_SPELT_NUMBERS, _AMOUNTS])}))$"
_CONTENT = 1.2  # the topicality of a content word, at least
_RARE = 0.75  # as RARITY has it: beyond the commonest 5,000 words
_RAREST = 100_000  # the rank of a word that the table lacks


class TokenFacts(NamedTuple):
    """What is known of each distinct token."""

    keys: np.ndarray  # the same for 3 and three, and for any letter case
    kinds: np.ndarray
    letters: Ragged  # in lower case, without apostrophes
    vectors: np.ndarray
    scales: np.ndarray  # make the vectors unit vectors
    traits: np.ndarray
    senses: np.ndarray  # WordNet's synsets, with 0 for none
    is_content: np.ndarray
    is_rare: np.ndarray
    is_acronym: np.ndarray
    listing: np.ndarray  # one that only the model's table has counts as a NAME
    is_numeral: np.ndarray  # VIII is one, though its kind is WORD
    units: np.ndarray  # the same for km and kilometres, and -1 for any other word


class Dictionary:
    """A model's word table, and a dictionary of English. Only those arrays go to workers."""

    def __init__(self, lexicon: Lexicon, senses: Arrays, languages: list[str]) -> None:
        self._lexicon = lexicon
        self._senses = senses
        self._languages = languages
        self.is_english_only = languages == ["en"]
        self._in_wordnet = index_of(keys_of(restored(senses, "words")))
        self._in_dictionary = index_of(keys_of(restored(senses, "spellings")))
        self._tokeniser = Tokeniser(_split)
        # Tokens have lost their accents, so the pattern must too.
        self._negation = normalised(pa.array([negation_in(languages)]))[0].as_py()

    @classmethod
    def of(cls, table: str, senses: Arrays) -> "Dictionary":
        """Takes the word table of a shipped model, by name."""
        lexicon = word_tables(("learned", CONTEXT), owner=table)
        return cls(lexicon, senses, read_recipe(table).languages)

    def __reduce__(self) -> tuple[type, tuple[Lexicon, Arrays, list[str]]]:
        return Dictionary, (self._lexicon, self._senses, self._languages)

    def read(self, texts: pa.Array) -> tuple[Tokens, TokenFacts]:
        """A hyphen is kept only before a number, where it may be a sign."""
        tokens = self._tokeniser(texts)
        words = tokens.by_form(self._words)
        kinds = words.kinds[tokens.sentences.values]
        is_before_number = np.append(kinds[1:] == NUMBER, False)[: len(kinds)]
        is_before_number[tokens.sentences.offsets[1:][tokens.sentences.lengths > 0] - 1] = False
        is_kept = (kinds < HYPHEN) | ((kinds == HYPHEN) & is_before_number)
        return tokens._replace(sentences=tokens.sentences.keep(is_kept)), words

    def _words(self, forms: Forms) -> TokenFacts:
        lower = to_arrow(forms.lower)
        names = _SIGNS | (_NAMES if self.is_english_only else {"n't": "not"})
        places = pc.index_in(lower, pa.array(names, lower.type))
        named = pc.coalesce(pa.array(names.values(), lower.type).take(places), lower)
        # 1,000 is 1000, and 2.0 is 2. But 3.10 may be a version.
        named = pc.replace_substring_regex(named, r",(\d\d\d)\b", r"\1")
        named = pc.replace_substring_regex(named, r"^(\d+)\.0+$", r"\1")
        kinds = np.select([has(lower, each) for each in _KINDS.values()], list(_KINDS), WORD)
        kinds[has(named, _KINDS[NUMBER]) & np.asarray(pc.not_equal(lower, "one"))] = NUMBER
        kinds[has(lower, self._negation)] = NEGATION
        letters = from_arrow(pc.replace_substring_regex(lower, r"'|\.$", ""))
        vectors, scales, traits = self._meanings(named)
        traits[:, IS_CAPITAL] = has(to_arrow(forms.spelt), r"^[A-Z]")
        traits[:, LENGTH] = np.log1p(letters.lengths)
        senses = self._senses["senses"][self._in_wordnet.find(forms.lower_keys)]
        listing = self._senses["listings"][self._in_dictionary.find(forms.lower_keys)]
        return TokenFacts(
            keys_of(from_arrow(named)),
            kinds.astype(np.uint8),
            letters,
            vectors,
            scales,
            traits,
            senses,
            traits[:, TOPICALITY] >= _CONTENT,
            is_rare := traits[:, RARITY] > _RARE,
            has(to_arrow(forms.spelt), r"^[A-Z]{2,4}$") & is_rare,
            np.where((listing == UNLISTED) & (traits[:, IS_UNKNOWN] == 0), NAME, listing),
            (kinds == NUMBER) | has(to_arrow(forms.spelt), _NUMERAL),
            unit_numbers(forms.lower_keys),
        )

    def _meanings(self, words: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each word is read as a text, since a table may have it only in pieces."""
        batch = Batch(self._lexicon.tokeniser(words), self._lexicon)
        table = batch.tokens.by_form(self._lexicon.open("learned", LearnedTable).embed)
        owners, pieces = batch.words.owners, batch.words.values
        ranks = np.where(table.rows[pieces] < 0, _RAREST, table.rows[pieces])
        traits = np.zeros((len(words), LENGTH + 1), np.float32)
        np.maximum.at(traits[:, WEIGHT], owners, table.traits[pieces, MATCH_WEIGHT])
        np.maximum.at(traits[:, TOPICALITY], owners, table.traits[pieces, SUM_WEIGHT])
        np.maximum.at(traits[:, RARITY], owners, np.log1p(ranks) / np.log(_RAREST))
        traits[:, IS_UNKNOWN] = np.bincount(owners, 1 + (ranks == _RAREST), len(words)) != 1
        units = sentence_vectors(batch)
        levels = np.rint(127 * units / (abs(units).max(axis=1, keepdims=True) + 1e-9))
        scales = 1 / (np.linalg.norm(levels, axis=1) + 1e-9)
        return levels.astype(np.int8), scales.astype(np.float32), traits


def _split(chunks: pa.Array) -> tuple[np.ndarray, Ragged, np.ndarray]:
    chunks = normalised(chunks, first=_STRUCK + _RAISED)
    if (is_unusual := pc.match_substring_regex(chunks, _MAY_BE_RESPELT)).true_count:
        some = chunks.filter(is_unusual)
        for old, new in _RESPELLINGS:
            some = pc.replace_substring_regex(some, old, new)
        chunks = pc.replace_with_mask(chunks, is_unusual, some)
    return split_tokens(chunks)
