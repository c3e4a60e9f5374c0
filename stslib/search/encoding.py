"""The vectors by which rows become candidates, and how near those must be."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.models.documents import are_documents, unit
from stslib.search.boilerplate import TextColumn
from stslib.search.criteria import Criteria
from stslib.text.courtesies import without_courtesies

_NEARER_DOCUMENTS = 0.12  # in cosine
_NEARER_IF_JUDGED = 0.04


def row_vectors(criteria: Criteria, columns: Sequence[TextColumn]) -> np.ndarray:
    """Near for rows that are alike as a whole, and nearer if what is their own is alike too."""
    total, *others = (_in_both_views(criteria, column) for column in columns)
    return unit(sum(others, total)) if others or columns[0].shared else total


def least_cosines(criteria: Criteria, columns: Sequence[TextColumn]) -> np.ndarray:
    """The cosine that each row's match must have. Long texts of one topic are alike anyway."""
    are_long = np.all([are_documents(column.own) for column in columns], axis=0)
    least = criteria.min_score / 5 - criteria.scorer.traits.cosine_slack
    least += _NEARER_IF_JUDGED * bool(criteria.judge)
    return np.asarray(least + _NEARER_DOCUMENTS * are_long)


def _in_both_views(criteria: Criteria, column: TextColumn) -> np.ndarray:
    """The sum of each text's vectors with its shared sentences and without."""
    vectors = _text_vectors(criteria, column.own)
    if column.shared:
        differs = column.has_asides & ~column.has_slight_asides
        vectors[~differs] *= 2
        vectors[differs] += _text_vectors(criteria, column.whole.filter(differs))
    return vectors


def _text_vectors(criteria: Criteria, texts: pa.Array) -> np.ndarray:
    scorer = criteria.scorer
    texts = without_courtesies(texts) if criteria.judge else texts
    if not (is_long := are_documents(texts)).any():
        return scorer.vectors(texts)
    assert scorer.documents
    vectors = scorer.vectors(pc.if_else(is_long, pa.scalar("", texts.type), texts))
    vectors[is_long] = scorer.documents.vectors(texts.filter(is_long))
    return vectors
