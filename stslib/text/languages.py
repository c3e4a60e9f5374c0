"""Tells a text's language, by Google's Compact Language Detector 2.

pycld2 has no wheel for Linux on ARM or for Python 3.14, so there py3langid is installed instead.
"""

import re
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.text.makeup import makeup
from stslib.text.patterns import has, is_not_ascii

_HAS_CLD2 = find_spec("pycld2") is not None
_JUDGED = 400  # characters of a text
_UNKNOWN = ("un", "xx", "zxx")
_OUR_CODES = {"iw": "he", "jw": "jv", "nb": "no", "fil": "tl", "in": "id"}
_FEWEST_LETTERS = 12  # in the Latin script. Less is as often a name as a phrase
_ENGLISH_WORD = r"\b(the|and|that|with|which|from|this|have|were|they|you|what)\b"
_LEAD = 2.5  # by which py3langid must prefer another language, for each root of a byte


def languages_of(texts: pa.Array, expected: Sequence[str]) -> pa.Array:
    """Codes such as "de", or null. A doubtful text gets the benefit of the doubt."""
    cut = pc.utf8_slice_codeunits(texts.fill_null(""), 0, _JUDGED)
    is_short = makeup(cut).letters < _FEWEST_LETTERS
    is_short &= ~has(cut, r"[^\p{Latin}\PL]", is_short & is_not_ascii(cut))
    judged = list(map(_printable, pc.if_else(is_short, "", cut).to_pylist()))
    tell = _by_cld2 if _HAS_CLD2 else _by_langid
    codes = pa.array(tell(judged, expected), pa.string()).dictionary_encode()
    tidy = [_tidied(code) for code in codes.dictionary.to_pylist()]
    return pa.array(tidy, pa.string()).take(codes.indices)


def is_foreign(texts: pa.Array, expected: Sequence[str]) -> np.ndarray:
    """Plain letters with a word that only English has are English, and need no detector."""
    is_english = has(texts, _ENGLISH_WORD, ~is_not_ascii(texts) & ("en" in expected))
    found, rows = np.zeros(len(texts), bool), np.flatnonzero(~is_english)
    told = languages_of(texts.take(rows), expected).fill_null(expected[0])
    found[rows] = ~np.asarray(pc.is_in(told, pa.array(expected)))
    return found


def name_of(code: str) -> str:
    return _names().get(code, code)


def parse_languages(listed: str) -> list[str]:
    """From codes or English names, between commas. pt-BR is pt."""
    known = {key.lower(): code for code, name in _names().items() for key in (code, name)}
    known |= _OUR_CODES
    given = [re.split("[-_]", name.strip().lower())[0] for name in listed.split(",")]
    if unknown := [name for name in given if name not in known]:
        raise StsError(f"there is no language {unknown[0]!r}. Give codes, such as en,de.")
    return [known[name] for name in given]


def _printable(text: str) -> str:
    """The detector raises on control characters and the like."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _tidied(code: str) -> str | None:
    code = code.partition("-")[0]
    return None if code in _UNKNOWN else _OUR_CODES.get(code, code)


def _by_cld2(texts: list[str], expected: Sequence[str]) -> list[str]:
    import pycld2

    # Without a hint of its own, Traditional Chinese is often taken for Japanese.
    hinted = ",".join("zh,zh-TW" if code == "zh" else code for code in expected)
    hints = {"isPlainText": True, "bestEffort": True, "hintLanguageHTTPHeaders": hinted}
    return [pycld2.detect(text, **hints)[2][0][1] for text in texts]


def _by_langid(texts: list[str], expected: Sequence[str]) -> list[str]:
    import py3langid

    def told(text: str) -> str:
        lead = _LEAD * len(text.encode()) ** 0.5
        return str(
            max(py3langid.rank(text), key=lambda each: each[1] + lead * (each[0] in expected))[0]
        )

    return [told(text) if text else "un" for text in texts]


@cache
def _names() -> dict[str, str]:
    """py3langid has only codes."""
    if not _HAS_CLD2:
        import py3langid

        return {code: code for code, _ in py3langid.rank("a")}
    import pycld2

    detected = set(pycld2.DETECTED_LANGUAGES)
    listed = ((_tidied(code), name) for name, code in pycld2.LANGUAGES[::-1] if name in detected)
    names = {code: name.replace("_", " ").title() for code, name in listed if code}
    return names | {"zh": "Chinese"}
