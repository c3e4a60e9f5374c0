"""Made-up people, and copies of them with slips."""

import numpy as np
import pandas as pd

FIELDS = ["first", "last", "street", "town", "zip", "born"]


def people(count, seed=0):
    draw = np.random.default_rng(seed)

    def words(size):
        syllables = [c + v for c in "bdfghklmnprstvz" for v in "aeiou"]
        pool = np.array(["".join(each).title() for each in draw.choice(syllables, (size, 3))])
        return pool[(size * draw.random(count) ** 2).astype(int)].astype(object)

    numbers = draw.integers(1, 200, count).astype(str).astype(object)
    born = np.datetime64("1940-01-01") + draw.integers(25_000, size=count)
    columns = (
        words(20 + int(3 * count**0.5)),
        words(20 + count // 8),
        numbers + " " + words(20 + count // 20) + draw.choice([" Road", " Lane", " Way"], count),
        words(5 + int(count**0.5)),
        draw.integers(10_000, 99_999, count).astype(str),
        born.astype(str),
    )
    return pd.DataFrame(dict(zip(FIELDS, columns, strict=True))).rename_axis("who").reset_index()


def with_slips(rows, seed=1):
    """Two fields of each row are blank, or have lost a character."""
    draw, rows = np.random.default_rng(seed), rows.copy()
    slips = draw.random((len(rows), len(FIELDS))).argsort(axis=1) < 2
    for name, has_slip in zip(FIELDS, slips.T, strict=True):
        cells = rows.loc[has_slip, name]
        rows.loc[has_slip, name] = np.where(draw.random(len(cells)) < 0.3, "", cells.str[:-1])
    return rows


def with_repeats(count):
    """A third of the rows repeat another, with slips. `who` is the answer."""
    own = people(count - count // 3)
    repeats = with_slips(own.sample(count // 3, replace=True, random_state=0, ignore_index=True))
    return pd.concat([own, repeats]).sample(frac=1, random_state=0, ignore_index=True)
