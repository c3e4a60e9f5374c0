"""Tells a text's language, by Google's Compact Language Detector 2."""

import re
from collections.abc import Sequence
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError

_JUDGED = 400  # characters of a text
_UNKNOWN = ("un", "xx")
_TODAYS_CODES = {"iw": "he", "jw": "jv"}
_REFUSED = r"[^\pL\pM\pN\pP ]"  # the detector raises on control characters and the like
_FEWEST_LETTERS = 12  # in the Latin script. Less is as often a name as a phrase


def languages_of(texts: pa.Array, expected: Sequence[str]) -> pa.Array:
    """Codes such as "de", or null. A doubtful text gets the benefit of the doubt."""
    import pycld2

    cut = pc.utf8_slice_codeunits(texts.fill_null(""), 0, _JUDGED)
    short = rf"^\PL*(\p{{Latin}}\PL*){{0,{_FEWEST_LETTERS - 1}}}$"
    plain = pc.replace_substring_regex(cut, _REFUSED, " ")
    judged = pc.if_else(pc.match_substring_regex(plain, short), "", plain)
    # Without a hint of its own, Traditional Chinese is often taken for Japanese.
    hinted = ",".join("zh,zh-TW" if code == "zh" else code for code in expected)
    hints = {"isPlainText": True, "bestEffort": True, "hintLanguageHTTPHeaders": hinted}
    found = [pycld2.detect(text, **hints)[2][0][1] for text in judged.to_pylist()]
    codes = pa.array(found, pa.string()).dictionary_encode()
    tidy = [_tidied(code) for code in codes.dictionary.to_pylist()]
    return pa.array(tidy, pa.string()).take(codes.indices)


def name_of(code: str) -> str:
    return _names().get(code, code)


def parse_languages(listed: str) -> list[str]:
    """From codes or English names, between commas. pt-BR is pt."""
    known = {key.lower(): code for code, name in _names().items() for key in (code, name)}
    given = [re.split("[-_]", name.strip().lower())[0] for name in listed.split(",")]
    if unknown := [name for name in given if name not in known]:
        raise StsError(f"there is no language {unknown[0]!r}. Give codes, such as en,de.")
    return [known[name] for name in given]


def _tidied(code: str) -> str | None:
    code = code.partition("-")[0]
    return None if code in _UNKNOWN else _TODAYS_CODES.get(code, code)


@cache
def _names() -> dict[str, str]:
    import pycld2

    detected = set(pycld2.DETECTED_LANGUAGES)
    listed = ((_tidied(code), name) for name, code in pycld2.LANGUAGES[::-1] if name in detected)
    return {code: name.replace("_", " ").title() for code, name in listed if code} | {
        "zh": "Chinese"
    }
