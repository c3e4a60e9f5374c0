"""Words that rule each other out, though their vectors are near, such as Monday and Friday."""

import numpy as np

from stslib.features.batch import Batch, Family
from stslib.features.contrasts import sameness
from stslib.features.embedding import LEARNED
from stslib.text.hashing import index_of_words
from stslib.text.tokens import Forms

# Each has its members, and each member its spellings.
THINGS = (
    "monday/mondays tuesday/tuesdays wednesday/wednesdays thursday/thursdays friday/fridays "
    "saturday/saturdays sunday/sundays",
    "january february march april june july august september october november december",
    "spring summer autumn winter",
    "yesterday today/tonight tomorrow",
    "morning/mornings noon/midday afternoon evening/night midnight",
    "minute/minutes hour/hours/hourly day/days/daily week/weeks/weekly month/months/monthly "
    "year/years/yearly/annual",
    "first/1st second/2nd third/3rd fourth/4th fifth/5th sixth/6th",
    "red blue green yellow black white brown pink purple orange grey/gray",
    "north/northern south/southern east/eastern west/western",
    "mother/mom/mum father/dad sister brother son daughter uncle aunt husband wife",
)
SMALL_WORDS = (
    "left right",
    "before after",
    "above/over below/under",
    "inside/indoors outside/outdoors",
    "with without",
    "more/most less/least/fewer",
    "always sometimes rarely/seldom never",
    "when where why who",
    "everyone/everybody someone/somebody/anyone/anybody nobody",
    "everything something/anything nothing",
)
_SETS = [members.split() for members in (*THINGS, *SMALL_WORDS)]
_MEMBERS = [member.split("/") for members in _SETS for member in members]
_FIRSTS = np.cumsum([0, *map(len, _SETS[:-1])])


def _substitutes(batch: Batch) -> np.ndarray:
    """Each side has a member of one set that the other side lacks."""
    members = batch.words.through(batch.tokens.by_form(_members))
    members = members.keep(members.values >= 0)
    has = np.zeros((2 * batch.size, len(_MEMBERS)), bool)
    has[members.owners, members.values] = True
    a, b = np.split(has, 2)
    found = np.zeros((batch.size, 2))
    rows = np.flatnonzero(a.any(axis=1) & b.any(axis=1))
    only_a, only_b = (
        np.logical_or.reduceat(x[rows] > y[rows], _FIRSTS, 1) for x, y in ((a, b), (b, a))
    )
    found[rows] = np.logical_or.reduceat(only_a & only_b, [0, len(THINGS)], 1)
    return np.asarray(found * batch.view(sameness)[:, None])


def _members(forms: Forms) -> np.ndarray:
    places = index_of_words(" ".join(map(" ".join, _MEMBERS))).find(forms.lower_keys)
    return np.append(np.repeat(np.arange(len(_MEMBERS)), list(map(len, _MEMBERS))), -1)[places]


SUBSTITUTES = Family(("other_thing", "other_small_word"), _substitutes, LEARNED)
