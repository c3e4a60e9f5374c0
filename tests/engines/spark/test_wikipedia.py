import bz2
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stslib.engines.spark import wikipedia
from stslib.engines.spark.prepare import map_ranges_on
from stslib.engines.spark.wikipedia import Wikipedia
from stslib.lexicon.lexicon import lexicon_folder
from stslib.lexicon.links import Links
from stslib.lexicon.wikitext import parse_page
from stslib.text.arrays import decoded


def page(title, text="", namespace=0, redirect=""):
    marker = f'<redirect title="{redirect}" />' if redirect else ""
    return f"<page><title>{title}</title><ns>{namespace}</ns>{marker}<revision><text>{escape(text)}</text></revision></page>\n"


PAGES = [
    *(
        page(f"Farm {n}", "The [[cattle|cows]] eat '''hay''' in [[barn]]s.{{Infobox|secret}}")
        for n in range(12)
    ),
    *(
        page(f"Port {n}", "Ships dock here.<ref>secret</ref> [[File:x.png|secret]]")
        for n in range(12)
    ),
    page("Cow", "An animal."),
    page("Barn (building)", "See [[Cow#Housing]]."),
    page("Cattle", redirect="Kine"),
    page("Kine", redirect="Cow"),
    page("Barn", redirect="Barn (building)"),
    page("Talk:Cow", "secret [[Cow]]", namespace=1),
    "<page><title>Broken & unescaped</title></page>\n",
]


def in_link_counts(pages):
    links = Links(pages.links())
    return {
        word: links.in_links.lengths[links.candidates.row(n)].tolist()
        for n, word in enumerate(decoded(links.words))
    }


def opened(spark, path):
    return Wikipedia(spark, str(path), lexicon_folder()["wordnet"])


def test_markup_is_stripped():
    parsed = parse_page(
        page(
            "X", "A [[big_cat#Diet|''lion'']] {{cite|a}}<!-- no -->[[Category:Y]][[fr:X]]ate."
        ).removesuffix("</page>\n")
    )
    assert (parsed.text, parsed.links, parsed.anchors) == ("A lion  ate.", ["Big cat"], ["lion"])


@pytest.mark.slow
def test_a_multistream_dump(spark, tmp_path):
    streams = ["<mediawiki><siteinfo/>", "".join(PAGES[:9]), "".join(PAGES[9:]), "</mediawiki>"]
    (tmp_path / "dump.xml.bz2").write_bytes(
        b"".join(bz2.compress(text.encode()) for text in streams)
    )
    with opened(spark, tmp_path / "dump.xml.bz2") as pages:
        assert pages.counts == {"articles": 26, "redirects": 3, "unparsed": 1}
        assert in_link_counts(pages) == {
            "cow": [13],
            "cows": [13],
            "cattle": [13],
            "kine": [13],
            "barn": [12],
        }
        concepts = pages.concept_vectors()
    similar = {
        (concepts.words[i], concepts.words[j])
        for i, j, _ in zip(*concepts.entries(0.9, map_ranges_on(spark)), strict=True)
    }
    assert {("eat", "hay"), ("dock", "ship")} <= similar
    assert ("hay", "ship") not in similar
    assert not {"secret", "animal"} & set(concepts.words)


@pytest.mark.slow
def test_parquet_and_the_bounds(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(wikipedia, "MAX_LINKS", 30)
    monkeypatch.setattr(wikipedia, "MAX_CONCEPTS", 5)
    articles = {
        "title": [f"Topic_{n}" for n in range(89)] + ["Hub"],
        "text": ["Common words."] * 90,
        "links": [["Hub"]] * 90,
    }
    pq.write_table(pa.table(articles), tmp_path / "pages.parquet")
    with opened(spark, tmp_path / "pages.parquet") as pages:
        assert in_link_counts(pages)["hub"][0] == pytest.approx(30, abs=12)
        assert pages.concept_vectors().dimensions.lengths.tolist() == [5, 5]


@pytest.mark.slow
def test_a_real_dump(spark, shared):
    with opened(spark, shared / "data/wikipedia/enwiki-sample-pages-articles.xml.bz2") as pages:
        assert pages.counts == {"articles": 106, "redirects": 99, "unparsed": 0}
