"""Tells a text's language, by fastText's small model (Joulin et al., 2016)."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.text import fasttext
from stslib.text.arrays import from_arrow
from stslib.text.makeup import makeup
from stslib.text.patterns import has, is_not_ascii

_JUDGED = 400  # characters of a text
_AT_ONCE = 4_096  # texts, each of which has a chance for every language
_SHOUTED = 0.8  # of its Latin letters
_OUR_CODES = {"iw": "he", "jw": "jv", "nb": "no", "fil": "tl", "in": "id", "wuu": "zh"}
_OUR_CODES |= {"yue": "zh", "arz": "ar", "nn": "no"}
_FEWEST_LETTERS = 12  # in the Latin script. Less is as often a name as a phrase
_ENGLISH_WORD = r"\b(the|and|that|with|which|from|this|have|were|they|you|what)\b"
_LEAST_CHANCE, _LEAD = 0.4, 8  # of another language; and that chance over an expected language's
_NAMED = (
    "ar=Arabic bg=Bulgarian bn=Bengali ca=Catalan cs=Czech da=Danish de=German el=Greek en=English "
    "es=Spanish et=Estonian fa=Persian fi=Finnish fr=French he=Hebrew hi=Hindi hr=Croatian "
    "hu=Hungarian id=Indonesian it=Italian ja=Japanese ko=Korean lt=Lithuanian lv=Latvian ms=Malay "
    "nl=Dutch no=Norwegian pl=Polish pt=Portuguese ro=Romanian ru=Russian sk=Slovak sl=Slovenian "
    "sr=Serbian sv=Swedish sw=Swahili ta=Tamil th=Thai tl=Tagalog tr=Turkish uk=Ukrainian ur=Urdu "
    "vi=Vietnamese zh=Chinese"
)
_NAMES = dict(each.split("=") for each in _NAMED.split())


def languages_of(texts: pa.Array, expected: Sequence[str]) -> pa.Array:
    """Codes such as "de", or null. A doubtful text gets the benefit of the doubt."""
    cut = pc.utf8_slice_codeunits(texts.cast(pa.large_string()).fill_null(""), 0, _JUDGED)
    is_short = makeup(cut).letters < _FEWEST_LETTERS
    is_short &= ~has(cut, r"[^\p{Latin}\PL]", is_short & is_not_ascii(cut))
    # Plain letters with a word that only English has are English, and need no detector.
    is_english = has(cut, _ENGLISH_WORD, ~is_short & ~is_not_ascii(cut) & ("en" in expected))
    codes = [_OUR_CODES.get(code, code) for code in fasttext.codes()]
    places = np.where(is_english, codes.index("en"), -1)
    is_expected = np.isin(codes, expected)
    rows = np.flatnonzero(~is_english & ~is_short)
    for some in np.split(rows, range(_AT_ONCE, len(rows), _AT_ONCE)):
        places[some] = _told(_unshouted(cut.take(some)), is_expected)
    return pa.array(codes).take(pa.array(places, mask=places < 0))


def is_foreign(texts: pa.Array, expected: Sequence[str]) -> np.ndarray:
    told = languages_of(texts, expected).fill_null(expected[0])
    return ~np.asarray(pc.is_in(told, pa.array(expected)))


def name_of(code: str) -> str:
    return _NAMES.get(code, code)


def parse_languages(listed: str) -> list[str]:
    """Reads codes or English names of languages, between commas. pt-BR is pt."""
    known = {code: code for code in fasttext.codes()} | _OUR_CODES
    known |= {name.lower(): code for code, name in _NAMES.items()}
    given = [re.split("[-_]", name.strip().lower())[0] for name in listed.split(",")]
    if unknown := [name for name in given if name not in known]:
        raise StsError(f"there is no language {unknown[0]!r}. Give codes, such as en,de.")
    return [known[name] for name in given]


def _told(texts: pa.Array, is_expected: np.ndarray) -> np.ndarray:
    """The place of each text's language among fastText's, or -1."""
    chances = fasttext.chances_of(texts, _LEAST_CHANCE / _LEAD)
    chances[:, is_expected] *= _LEAD
    return np.where(chances.max(axis=1) >= _LEAST_CHANCE, chances.argmax(axis=1), -1)


def _unshouted(texts: pa.Array) -> pa.Array:
    """Lowers a text that is mostly in capitals, which fastText would take for Japanese."""
    data = from_arrow(texts)
    capitals, small = (data.count_marked(data.values - np.uint8(first) < 26) for first in b"Aa")
    is_shouted = pc.or_(pc.utf8_is_upper(texts), capitals > _SHOUTED * (capitals + small))
    return pc.replace_with_mask(texts, is_shouted, pc.utf8_lower(texts.filter(is_shouted)))
