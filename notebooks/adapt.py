# %% [markdown]
# # Adapt the model to your own labels
#
# Point `LABELLED` at your file. A few hundred pairs are enough. The example's labels are
# model-labelled, and are put on a scale of 1 to 4 here, as yours might be.

# %%
import pandas as pd

import stslib

LABELLED, LABEL_RANGE = "../examples/pairs.tsv", (1, 4)

pairs = stslib.read(LABELLED).dropna(subset="label")
pairs["label"] = (1 + pairs["label"] * 3 / 5).round()  # leave this line out for your own file
a, b = pairs.attrs["sentences"]
held_out = pairs.sample(frac=0.3, random_state=0)

# %% [markdown]
# Training cross-validates the unchanged, a recalibrated and a refitted model, and keeps the best.

# %%
mine = stslib.train(pairs.drop(held_out.index), label_range=LABEL_RANGE)
mine

# %% [markdown]
# ## Is it better on pairs that it has not seen?
#
# Recalibrating moves the scores without reordering them, so look at the plot as well.

# %%
result = stslib.evaluate(mine, held_out, against="default")
pd.Series({"Pearson": result["all"], **result["against"]}).to_frame("adapted, against default")

# %%
axes = None
for name, model, colour in (("default", stslib.load(), "grey"), ("adapted", mine, "C0")):
    scored = held_out.assign(score=model.score(held_out[a], held_out[b]))
    axes = scored.plot.scatter("score", "label", ax=axes, label=name, color=colour, figsize=(6, 3))

# %%
mine.explain(held_out[a].iloc[0], held_out[b].iloc[0])

# %% [markdown]
# ## Save it
#
# `sts score corpus.tsv --model out/my-model -o out/rescored` then adds `sts_label`, on your scale.

# %%
mine.save("../out/my-model")
