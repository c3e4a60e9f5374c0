"""Reads one page of a Wikipedia dump, and counts the lemmas of articles."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

import mwparserfromhell
import numpy as np
import pyarrow as pa

from stslib.text.arrays import decoded
from stslib.text.hashing import distinct
from stslib.text.morphology import Morphology
from stslib.text.tagger import Tagger
from stslib.text.tokens import tokenise

_NOT_PROSE = re.compile(r"<ref[^>]*/>|<(ref|math|gallery)\b.*?</\1>|<!--.*?-->", re.S | re.I)
_OTHER_NAMESPACE = re.compile(
    r":?\s*((?i:file|image|media|category|wikipedia|wp|help|portal|template|user|talk|special|wikt\w*)"
    r"|[a-z]{1,3}(-[a-z]+)*|simple):"
)


class Page(NamedTuple):
    title: str
    redirect: str | None
    text: str
    links: list[str]
    anchors: list[str]


def canonical_title(title: str) -> str:
    """MediaWiki ignores a section, underscores and the first letter's case."""
    title = " ".join(title.partition("#")[0].replace("_", " ").split())
    return title[:1].upper() + title[1:]


def parse_page(xml: str) -> Page | None:
    """Takes the text up to a </page>. None if that is no article; ValueError if it is broken."""
    if "<page>" not in xml:
        return None
    try:
        page = ElementTree.fromstring(xml[xml.rindex("<page>") :] + "</page>")
        title, markup = page.findtext("title"), page.findtext("revision/text")
        if page.findtext("ns", "0") != "0":
            return None
        if not title or markup is None:
            raise ValueError("a page has no title or text")
        if (redirect := page.find("redirect")) is not None:
            return Page(title, canonical_title(redirect.get("title", "")), "", [], [])
        return Page(title, None, *_strip(markup))
    except (ElementTree.ParseError, mwparserfromhell.parser.ParserError, RecursionError) as error:
        raise ValueError(str(error)) from error


def _strip(markup: str) -> tuple[str, list[str], list[str]]:
    code = mwparserfromhell.parse(_NOT_PROSE.sub(" ", markup), skip_style_tags=True)
    links, anchors = [], []
    for link in code.filter_wikilinks():
        if _OTHER_NAMESPACE.match(str(link.title)):
            link.title, link.text = "", None  # drops captions and category names from the prose
        else:
            links.append(canonical_title(str(link.title)))
            anchors.append(str(link.text or link.title).strip("' "))
    return re.sub("''+", "", code.strip_code()), links, anchors


def count_lemmas(
    texts: Sequence[str], tagger: Tagger, morphology: Morphology
) -> tuple[np.ndarray, pa.Array, np.ndarray]:
    """Rows of (the text's place, a lemma, its count there)."""
    tokens = tokenise(pa.array(texts, pa.large_string()))
    is_word = tokens.forms.is_word[tokens.sentences.values]
    words = tokens.sentences.keep(is_word)
    keys = morphology.lemma_keys(tokens, words.values, tagger.tag(tokens)[is_word])
    numbers, firsts = distinct(keys)
    rows = morphology.index.find(keys[firsts])
    known = decoded(morphology.words.take(rows.clip(0)))
    own = decoded(tokens.forms.lower.take(words.values[firsts]))
    lemmas = pa.array(
        [a if row >= 0 else b for row, a, b in zip(rows, known, own, strict=True)], pa.string()
    )
    cells, counts = np.unique(words.owners.astype(np.int64) << 32 | numbers, return_counts=True)
    return cells >> 32, lemmas.take(cells & 0xFFFFFFFF), counts
