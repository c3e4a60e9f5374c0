"""In a crowd of duplicates, a text's nearest neighbours hide its other matches.

So a text with many matches searches again, past those that it is known to be linked with.
"""

from dataclasses import replace

from stslib.curate.search.candidates import answering, asking, candidates
from stslib.curate.search.clusters import roots_of
from stslib.curate.search.criteria import THOROUGH, Criteria
from stslib.curate.search.survey import Survey
from stslib.curate.search.survivors import matches_with_kept_rows
from stslib.curate.search.texts import Distinct, Texts
from stslib.curate.search.verdicts import matches_in, verdicts_on
from stslib.pipeline.workspace import Within, Workspace

_MOST_ROUNDS = 20


def settled(
    whole: Workspace, criteria: Criteria, survey: Survey, own: Distinct, cells: str, verdicts: str
) -> str:
    """Gives the verdicts, with those that further rounds find."""
    database, askers = whole.database, _crowded(criteria, verdicts)
    if not database.count(askers):
        return verdicts
    criteria = replace(criteria, fewest_candidates=THOROUGH)  # so that few rounds are needed
    linked = f"SELECT number FROM {database.keep('linked', _linked(criteria, verdicts, askers))}"
    cells = database.keep(
        "linked cells",
        f"SELECT * FROM {cells} AS own LEFT SEMI JOIN ({linked}) AS l USING (number)",
    )
    texts = database.keep("linked texts", f"SELECT * FROM {own.rows.numbered(linked)}")
    sides = (Texts(texts, own.rows.width),) * 2
    for turn in range(1, _MOST_ROUNDS):
        work = Within(whole, f"round {turn}")
        families = _families(work, criteria, verdicts)
        left = database.keep(
            "unsettled texts",
            f"SELECT own.*, family, asks FROM {cells} AS own JOIN {families} "
            f"AS families USING (number) LEFT JOIN {askers} AS askers USING (number)",
        )
        routed = [
            asking(f"(SELECT * FROM {left} WHERE asks)", "family"),
            answering(f"(SELECT * FROM {left} WHERE asks IS NULL)", "family"),
        ]
        pairs = candidates(work, criteria, routed)
        new = f"(SELECT * FROM {pairs} AS p LEFT ANTI JOIN {verdicts} AS v USING (later, earlier))"
        found = verdicts_on(work, criteria, survey, new, sides, own.extent)
        verdicts = database.keep(
            "all verdicts", f"SELECT * FROM {verdicts} UNION ALL SELECT * FROM {found}"
        )
        if not database.count(askers := _crowded(criteria, found)):
            break
    return verdicts


def _crowded(criteria: Criteria, verdicts: str) -> str:
    """The texts of which half of the candidates or more were matches."""
    return (
        f"(SELECT number, true AS asks FROM {_links(criteria, verdicts)} GROUP BY number "
        f"HAVING 2 * count(*) >= {criteria.candidates})"
    )


def _linked(criteria: Criteria, verdicts: str, askers: str) -> str:
    """The texts that the rounds search among.

    Clusters may be joined by any text that has a match. But a crowd hides its survivor only from
    the texts that match some of it, and those are far fewer.
    """
    if criteria.joins_clusters:
        return f"SELECT DISTINCT number FROM {_links(criteria, verdicts)}"
    beside = (
        f"SELECT other FROM {_links(criteria, verdicts)} JOIN {askers} AS askers USING (number)"
    )
    return f"SELECT number FROM {askers} UNION {beside}"


def _links(criteria: Criteria, verdicts: str) -> str:
    """Each match twice, as `number` and `other`: once from either side. Labels do not count."""
    same = f"FROM {verdicts} WHERE {criteria.are_same}"
    return (
        f"(SELECT later AS number, earlier AS other {same} UNION ALL SELECT earlier, later {same}) "
        "AS links"
    )


def _families(work: Workspace, criteria: Criteria, verdicts: str) -> str:
    """A cluster looks for other clusters, and a survivor for other survivors."""
    matches = f"(SELECT later, earlier FROM {matches_in(work.database, criteria, verdicts, False)})"
    if criteria.joins_clusters:
        return f"(SELECT number, root AS family FROM {roots_of(work, matches)})"
    return (
        f"(SELECT DISTINCT number, number AS family FROM {_links(criteria, verdicts)} "
        f"LEFT ANTI JOIN {matches_with_kept_rows(work, matches)} AS removed ON number = later)"
    )
