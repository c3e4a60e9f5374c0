# %% [markdown]
# # Explore a scored table and choose a cut
#
# This opens the table that the README's first command writes. For your own, change `TABLE`, and
# `MODEL` if another model scored it. No JVM is needed.

# %%
import numpy as np
import pandas as pd

import stslib

TABLE, MODEL = "../out/scored", "default"

pairs = stslib.read(TABLE, limit=1_000_000)  # for more rows than fit in memory, use `sts report`
a, b = pairs.attrs["sentences"]
pairs[[a, b, "sts_score"]].head()

# %% [markdown]
# ## Rows that could not be scored

# %%
pairs["sts_error"].value_counts().to_frame("rows")

# %% [markdown]
# ## The scores

# %%
scored = pairs.dropna(subset="sts_score")
_ = scored["sts_score"].plot.hist(
    bins=np.linspace(0, 5, 21), xlabel="score", ylabel="rows", figsize=(7, 3)
)

# %%
cuts = np.arange(2.5, 5, 0.25)
pd.DataFrame({"rows kept": [(scored["sts_score"] >= cut).sum() for cut in cuts]}, index=cuts).T

# %% [markdown]
# ## Read the pairs on both sides of a cut
#
# Move `CUT` until the pairs just above it are good enough for you.

# %%
CUT = 3.5

nearest = scored.loc[(scored["sts_score"] - CUT).abs().nsmallest(10).index]
nearest.sort_values("sts_score", ascending=False)[["sts_score", a, b]]

# %% [markdown]
# Why did a pair get its score? Blue words align with another word, and orange ones with none.

# %%
stslib.load(MODEL).explain(nearest[a].iloc[0], nearest[b].iloc[0])

# %% [markdown]
# ## Apply the cut
#
# ```sh
# sts filter out/scored --min-score 3.5 --dedupe -o out/kept.tsv
# ```
