# %% [markdown]
# # Choose a threshold for duplicates, and split without leaks
#
# The corpus is Banking77 (PolyAI, CC BY 4.0): 13,000 questions that people ask a bank, each with
# one of 77 intents. It is read from the [public data folder](../docs/methods.md#data). For your
# own corpus, change the next cell.

# %%
import os

import numpy as np
import pandas as pd

import stslib

SHARED = os.environ.get("STSLIB_SHARED", "../../shared")

questions = pd.read_parquet(f"{SHARED}/data/open/sentences/banking77.parquet")
questions.sample(5, random_state=0)

# %% [markdown]
# ## How many rows would each threshold remove?
#
# The judge gives each pair its confidence, and `dedupe` cuts that at 0.9. One search is enough,
# since `rethreshold` cuts it again. A removed row that has another intent than its match is
# probably a mistake, so the labels give a rough check.

# %%
found = stslib.dedupe(questions, text="text", min_confidence=0.5, by="group")


def figures(cut):
    removed = found.rethreshold(min_confidence=cut).removed
    intents = questions["group"].to_numpy()[removed["sts_match_position"]]
    return {
        "% of rows removed": 100 * len(removed) / len(questions),
        "% of those that match another intent": 100 * (removed["group"] != intents).mean(),
    }


cuts = pd.DataFrame({cut: figures(cut) for cut in np.arange(50, 100, 5) / 100}).T
_ = cuts.plot(subplots=True, marker="o", xlabel="confidence", ylim=0, figsize=(7, 4))

# %% [markdown]
# ## Read both sides of a cut
#
# Move `CUT` until the pairs above it are ones that you would call the same.

# %%
CUT = 0.9

pd.set_option("display.max_colwidth", 100)
pairs = found.removed[["sts_confidence", "text", "sts_match"]]
sides = (pairs[pairs["sts_confidence"].between(low, low + 0.05)] for low in (CUT, CUT - 0.051))
pd.concat([side.sample(6, random_state=0) for side in sides], keys=["removed", "kept"])

# %% [markdown]
# ## What has gone
#
# A result shows its counts and a few rows. Blue words stand for another word, and orange words for
# none. Some intents lose far more rows than others.

# %%
result = found.rethreshold(min_confidence=CUT)
result  # noqa: B018

# %%
_ = result.plot()

# %% [markdown]
# ## The largest clusters

# %%
result.removed["sts_match"].value_counts().head(5).to_frame("rows removed for it")

# %% [markdown]
# ## Split what is left
#
# Rows that may well be the same stay on one side. A split at random leaks many of them.

# %%
rows = stslib.split(result.kept, text="text", test=0.2, stratify="group")


def leaks(is_test):
    leaked = stslib.dedupe(rows[is_test], text="text", against=rows[~is_test]).removed
    return {"test rows": is_test.sum(), "with a near twin in train": len(leaked)}


at_random = np.random.default_rng(0).random(len(rows)) < 0.2
pd.DataFrame({"split": leaks(rows["sts_split"] == "test"), "at random": leaks(at_random)}).T

# %% [markdown]
# The same from a shell, with the evidence on one page:
#
# ```sh
# sts dedupe questions.csv --min-confidence 0.9 -o unique.csv --report duplicates.html
# sts split unique.csv --test 0.2 --stratify group -o split.csv
# ```
