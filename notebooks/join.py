# %% [markdown]
# # Join two tables, and review the doubtful matches
#
# The tables are the names of amphibians in two years of DBpedia, from Auto-FuzzyJoin (Li, Cheng,
# Chu, He and Chaudhuri, 2021). They are read from the
# [public data folder](../docs/methods.md#data). For your own tables, change the next cell.

# %%
import os

import numpy as np
import pandas as pd

import stslib

SHARED = os.environ.get("STSLIB_SHARED", "../../shared")

names, register = (
    pd.read_parquet(f"{SHARED}/data/open/decisions/join_{name}.parquet")
    .query("topic == 'Amphibian'")
    .drop(columns="topic")
    for name in ("queries", "references")
)
register = register.sample(frac=0.7, random_state=0)  # a real register lacks some of the names
len(names), len(register)

# %% [markdown]
# ## Join them
#
# Each name comes once, with its match or with nulls. The column `answer` is the data set's own
# key. The join does not see it, and we use it only to check the result.

# %%
joined = stslib.join(names, register, on="title")
joined.sample(8, random_state=1)

# %% [markdown]
# ## How sure is it?
#
# With `min_confidence=0`, every name gets its likeliest row. By default, only those from 0.5 match.

# %%
likeliest = stslib.join(names, register, on="title", min_confidence=0)
likeliest["is_right"] = (likeliest["id"] == likeliest["answer"]).fillna(False).astype(bool)

sides = likeliest.pivot(columns="is_right", values="sts_confidence")
ax = sides.set_axis(["wrong", "right"], axis=1).plot.hist(
    bins=np.linspace(0, 1, 21),
    stacked=True,
    color=["#d9730d", "#2a78b5"],
    figsize=(7, 3),
    rwidth=0.9,
)
ax.axvline(0.5, color="black", linestyle=":")
_ = ax.set(xlabel="confidence in the likeliest row", ylabel="names")

# %% [markdown]
# ## Review the doubtful matches
#
# Read the pairs near the cut, and label them yes or no. Here the data set's answers stand in for
# you. Only half of the names are reviewed, so that the other half can show what was learned.

# %%
is_reviewed = np.random.default_rng(0).random(len(names)) < 0.5
doubt = (likeliest["sts_confidence"] - 0.5).abs()
review = likeliest.loc[doubt[is_reviewed].nsmallest(300).index]
review = review.assign(label=np.where(review["is_right"], "yes", "no"))
review[["title", "title_right", "sts_confidence", "label"]].head(10)

# %% [markdown]
# ## Learn from them, and join again

# %%
taught = stslib.train(review, a="title", b="title_right", label="label")
again = stslib.join(names, register, on="title", model=taught)


def outcomes(rows):
    rows = rows[~is_reviewed]
    is_matched, is_right = rows["id"].notna(), (rows["id"] == rows["answer"]).fillna(False)
    return {
        "right match": is_right.sum(),
        "wrong match": (is_matched & ~is_right).sum(),
        "missed": (~is_matched & rows["answer"].isin(register["id"])).sum(),
    }


counts = pd.DataFrame({"default": outcomes(joined), "after the review": outcomes(again)})
ax = counts.plot.bar(rot=0, ylabel="names that were not reviewed", figsize=(7, 3))
_ = [ax.bar_label(bars) for bars in ax.containers], ax.margins(y=0.1)

# %% [markdown]
# Most of the misses are a Latin name on one side and an English one on the other, which nothing in
# the texts can link.
#
# The same from a shell:
#
# ```sh
# sts join names.csv --against register.csv --on title -o joined.csv --review review.csv
# sts train review.csv -o my-model    # once its column `label` is filled in
# sts join names.csv --against register.csv --on title -o joined.csv --model my-model --overwrite
# ```
