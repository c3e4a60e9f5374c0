# %% [markdown]
# # Reproduce the two papers
#
# This trains SRI/UBC's three systems and PolyUCOMP on the data of SemEval-2012 Task 6 (Agirre,
# Cer, Diab and Gonzalez-Agirre). `docs/methods.md` says where to get it.

# %%
import os
from pathlib import Path

import pandas as pd

import stslib

DATA = Path(os.environ.get("STSLIB_SHARED", "../../shared"), "data", "sts2012")
PUBLISHED = {
    "sri1": (0.7513, 0.5997),
    "sri2": (0.7562, 0.5858),
    "sri3": (0.6876, 0.4668),
    "polyu": (0.6528, 0.5492),
}

train, test = stslib.read(DATA / "train"), stslib.read(DATA / "test")
models = {system: stslib.train(train, system) for system in PUBLISHED}
results = {system: stslib.evaluate(model, test) for system, model in models.items()}

# %% [markdown]
# ## Beside the papers
#
# ALL is Pearson over the five test sets joined. Mean is the sets' Pearsons, weighted by size.

# %%
ours = pd.DataFrame(results).T[["all", "mean"]].set_axis(["ALL", "Mean"], axis=1).astype(float)
theirs = pd.DataFrame(PUBLISHED, ["ALL", "Mean"]).T
pd.concat({"stslib": ours, "paper": theirs}, axis=1).round(4)

# %%
by_set = pd.DataFrame(
    {
        system: {name: found["pearson"] for name, found in result["datasets"].items()}
        for system, result in results.items()
    }
)
_ = by_set.plot.bar(rot=0, ylabel="Pearson", figsize=(8, 3))

# %% [markdown]
# ## The gater
#
# `sri3` guesses each pair's source. Rows are the true sets, under five-fold cross-validation.

# %%
gater = results["sri3"]["gater"]
pd.DataFrame(gater["confusion"], gater["datasets"], gater["datasets"])

# %% [markdown]
# ## One pair's features

# %%
features = models["sri2"].features(["The cat ate fish."], ["A cat was eating the fish."]).iloc[0]
features[features > 0].round(3).to_frame("value")
