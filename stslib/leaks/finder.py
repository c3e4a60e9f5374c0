"""What goes to every worker: the benchmarks, and the model that judges passages."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.leaks.fields import unadorned
from stslib.leaks.items import is_stock, no_items
from stslib.leaks.reworded import FOUND, Proposals, Reworded
from stslib.leaks.templates import Templates
from stslib.leaks.verbatim import VerbatimSearch
from stslib.leaks.windows import indexed
from stslib.search.boilerplate import SAMPLED, log_shared, own_and_shared, shared_sentences
from stslib.search.criteria import Criteria
from stslib.text.literals import have_literals, is_respelt, other_literals
from stslib.text.pairs import as_texts

LEAK = pa.schema(
    [
        ("sts_match", pa.string()),
        ("sts_match_source", pa.string()),
        ("sts_match_row", pa.int64()),
        ("sts_passage", pa.string()),
        ("sts_score", pa.float64()),
        ("sts_confidence", pa.float64()),
    ]
)
NEAR_MISS = pa.schema(
    [
        ("sts_near_item", pa.string()),
        ("sts_near_passage", pa.string()),
        ("sts_near_score", pa.float64()),
    ]
)
# With every item that the row holds, as `shares` takes them; and whether the best is verbatim.
_LEAKED = pa.schema([*LEAK, ("sts_items", pa.list_(pa.int64())), ("sts_is_verbatim", pa.bool_())])
NOTED = pa.schema([*_LEAKED, *NEAR_MISS])
_SHORTEST_PROMPT = 30  # characters
_PROMPT_SHARE = 0.2  # of a benchmark's items have a sentence, if it is their prompt


class Finder:
    def __init__(self, criteria: Criteria, items: pa.Table) -> None:
        """`items` has the columns of ITEMS. They are searched for without their prompts."""
        self.criteria = criteria
        own = unadorned(as_texts(items["text"]))
        self._prompts: list[str] = []
        for source in items["source"].unique():
            is_its = pc.equal(items["source"], source).combine_chunks()
            if prompt := _prompt_of(its := own.filter(is_its)):
                own = pc.replace_with_mask(own, is_its, own_and_shared(its, prompt)[0])
                self._prompts += prompt
        says_more = [not is_stock(text) for text in own.to_pylist()]
        self.items = items.filter(says_more)
        if lost := set(items["source"].to_pylist()) - set(self.items["source"].to_pylist()):
            raise no_items(min(lost).rpartition("/")[2], " but for their common prompt")
        distinct = own.filter(says_more).dictionary_encode()
        self._texts = distinct.dictionary
        self._places = np.asarray(distinct.indices)
        self._firsts = np.unique(self._places, return_index=True)[1]

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_verbatim", "_reworded")}

    @cached_property
    def identity(self) -> tuple[dict[str, Any], str]:
        content = hashlib.sha256(repr(self.items.to_pydict()).encode()).hexdigest()[:16]
        return self.criteria.signature, content

    def leaks(self, texts: pa.Array) -> pa.Table:
        """For each text, NOTED of its best match, and of its nearest miss, or nulls."""
        texts = as_texts(texts).fill_null("")
        verbatim = self._copies_in(texts)
        alike = self._reworded.found(texts)
        is_miss = ~pc.field("is_leak")
        leaked = self._leaked(verbatim, alike.filter(~is_miss), len(texts))
        misses = self._nearest_misses(alike.filter(is_miss), len(texts))
        return pa.table([*leaked.columns, *misses.columns], schema=NOTED)

    def _leaked(self, verbatim: pa.Table, reworded: pa.Table, count: int) -> pa.Table:
        found = pa.concat_tables([verbatim, reworded])
        rows, items = np.asarray(found["row"]), np.asarray(found["item"])
        is_verbatim = np.arange(len(found)) < len(verbatim)
        order = np.lexsort((np.where(is_verbatim, -1, items), -np.asarray(found["score"]), rows))
        leaked, starts = np.unique(rows[order], return_index=True)
        best = order[starts]
        named = self.items.take(self._firsts[items[best]])
        its_items = pa.ListArray.from_arrays(
            np.append(starts, len(order)).astype("i4"), items[order]
        )
        passages = pc.utf8_trim_whitespace(found["passage"].take(best))
        measures = found.select(["score", "confidence"]).take(best).columns
        columns = [*named.columns, passages, *measures, its_items, is_verbatim[best]]
        places = pc.index_in(np.arange(count), pa.array(leaked))
        return pa.table(columns, _LEAKED.names).cast(_LEAKED).take(places)

    def _nearest_misses(self, misses: pa.Table, count: int) -> pa.Table:
        misses = misses.sort_by([("score", "descending"), ("item", "ascending")])
        misses = misses.take(pc.index_in(np.arange(count), misses["row"].combine_chunks()))
        columns = [
            self._texts.take(misses["item"]),
            pc.utf8_trim_whitespace(misses["passage"]),
            misses["score"],
        ]
        return pa.table(columns, NEAR_MISS.names).cast(NEAR_MISS)

    def why_not(self, item: str, passage: str) -> str:
        """Why a near miss is no leak."""
        numbers = np.array([self._texts.index(item).as_py()])
        passages = as_texts([passage])
        found = self._reworded.verdicts(Proposals(numbers, numbers, passages, passages), True)
        return found.at(np.inf, self.criteria.judge_name)[0].why

    def shares(self, leaked: Iterable[int]) -> dict[str, dict[str, Any]]:
        """For each benchmark, counts its rows that have an item, and those that leaked."""
        rows = self.items.append_column("leaked", [np.isin(self._places, list(leaked))])
        by_row = rows.group_by(["source", "row"], use_threads=False).aggregate([("leaked", "max")])
        by_source = by_row.group_by("source", use_threads=False)
        counted = by_source.aggregate([("row", "count"), ("leaked_max", "sum")])
        return {
            source: {"items": count, "leaked": found, "share": found / count}
            for source, count, found in zip(*counted.to_pydict().values(), strict=True)
        }

    @cached_property
    def _verbatim(self) -> tuple[VerbatimSearch, np.ndarray]:
        """A search for the items with their prompts and without, and the item of each pattern."""
        whole = as_texts(self.items["text"])
        differs = np.asarray(pc.not_equal(whole, self._texts.take(self._places)))
        items = np.append(np.arange(len(self._texts)), self._places[differs])
        return VerbatimSearch(pa.concat_arrays([self._texts, whole.filter(differs)])), items

    @cached_property
    def _reworded(self) -> Reworded:
        index = indexed(self._texts, self.criteria.scorer.vectors)
        judge = self.criteria.judge
        templates = (
            Templates(judge.vocabulary, self._texts, index, bool(self._prompts)) if judge else None
        )
        return Reworded(self.criteria, self._texts, index, self._prompts, templates)

    def _copies_in(self, texts: pa.Array) -> pa.Table:
        """The items that texts hold word for word. Only a row's first, and code, get a passage."""
        verbatim, items = self._verbatim
        hits = verbatim.hits(texts)
        rows = [hit.row for hit in hits]
        numbers = items[[hit.item for hit in hits]]
        own = self._texts.take(numbers)
        has_code = have_literals(own) & bool(self.criteria.judge)
        firsts = {
            hit.row: hit
            for hit, is_code in zip(hits[::-1], has_code[::-1], strict=True)
            if not is_code
        }
        passages = as_texts(
            verbatim.passage(texts, hit) if is_code or firsts[hit.row] is hit else ""
            for hit, is_code in zip(hits, has_code, strict=True)
        )
        is_leak = np.ones(len(hits), bool)
        for place, sides in other_literals(own, passages, np.flatnonzero(has_code)):
            is_leak[place] = not is_respelt(*sides)  # the copy ignores case, but -d is not -D
        measures = np.full(len(hits), 5.0), np.ones(len(hits))
        return pa.table([rows, numbers, passages, *measures, is_leak], schema=FOUND).filter(is_leak)


def _prompt_of(items: pa.Array) -> list[str]:
    """A short sentence may be a step that many puzzles have, unless nearly all have it."""
    sample = items[:SAMPLED]
    shared = [
        sentence
        for sentence in shared_sentences(sample, _PROMPT_SHARE)
        if len(sentence) >= _SHORTEST_PROMPT
        or pc.match_substring(sample, sentence).true_count >= 0.9 * len(sample)
    ]
    log_shared(shared)
    return shared
