# %% [markdown]
# # From a noisy paraphrase corpus to a training set
#
# This scores a corpus into a Delta table, reviews a few hundred rows, cuts it, and measures the
# cut. [The guide](../docs/guide-paraphrases.md) does the same with commands.
#
# The corpus is mixed from five sets in the [public data folder](../docs/methods.md#data), whose
# README credits their makers. Some rows are then spoilt, as a crawl would spoil them. The shipped
# judge has learned from parts of these sets, so expect less of it on a corpus of your own.

# %%
import os
import subprocess

import pandas as pd

import stslib

SHARED = os.environ.get("STSLIB_SHARED", "../../shared")
SOURCES = ["onestop_news", "sgdx_descriptions", "stackexchange_rewrites", "paws_wiki", "wiki_nli"]


def some_of(name):
    pairs = pd.read_parquet(f"{SHARED}/data/open/pairs/{name}.parquet")
    if name == "wiki_nli":
        pairs = pairs[pairs["label"] == 0]  # its contradictions
    return pairs.sample(4_000, random_state=0).assign(source=name)


corpus = pd.concat(map(some_of, SOURCES)).sample(frac=1, random_state=0, ignore_index=True)
corpus.loc[::40, "sentence2"] += " Click here to subscribe."
spoilt = corpus["sentence2"].str.replace(r" \w{5,}", " <unk>", n=1, regex=True)
corpus.loc[1::40, "sentence2"] = spoilt
corpus.loc[corpus["sentence2"].str.contains("<unk>|Click here"), "label"] = 0
answers = corpus.drop_duplicates(["sentence1", "sentence2"]).drop(columns="source")

os.makedirs("../out", exist_ok=True)
corpus.drop(columns="label").to_parquet("../out/corpus.parquet")

# %% [markdown]
# ## Score it into Delta
#
# On a cluster, add your `--master` before `score`. Without Java, run `../sts` instead.


# %%
def run(command):
    done = subprocess.run(["../spark-submit.sh", *command.split()], capture_output=True, text=True)
    print(done.stdout or done.stderr.splitlines()[-1])
    done.check_returncode()


run("score ../out/corpus.parquet --verdict -o ../out/corpus-scored --overwrite")
scored = stslib.read("../out/corpus-scored")
scored[["sentence1", "sentence2", "sts_score", "sts_confidence", "sts_reason"]].head()

# %% [markdown]
# ## Look at it
#
# For a table that does not fit in memory, give a DataFrame to `stslib.spark.report`, `review` and
# `clean`. They collect only samples.

# %%
report = stslib.report(scored, by="source")
_ = report.plot_scores()
_ = report.plot_wording()
_ = report.plot_thresholds()
_ = report.plot_groups()
_ = report.plot_languages()
_ = report.plot_junk()

# %% [markdown]
# ## Review 300 rows
#
# You would fill in the column `label` with yes and no. Here the sets' own labels stand in.

# %%
review = stslib.review(scored)
review = review.drop(columns="label").merge(answers)
review.head()

# %% [markdown]
# ## Cut, and see what was lost
#
# Orange words have no counterpart on the other side, and blue ones are reworded.

# %%
cut = stslib.clean(scored, "clean", sample=review, by="source")
cut

# %%
_ = cut.plot()
_ = cut.plot_groups()

# %% [markdown]
# Here every row has a label, so the estimate can be checked.

# %%
true = cut.kept.merge(answers)["label"].mean()
print(f"The true precision is {true:.3f}, and the review said {cut.sample['precision']:.3f}.")

# %% [markdown]
# ## Train on the review, and measure again
#
# The trained model carries the cuts that fit your labels best. Pairs that it has learned from
# would flatter it, so a second review measures it.

# %%
review.to_csv("../out/review.csv", index=False)
run("train ../out/review.csv -o ../out/reviewed-model")
run("score ../out/corpus.parquet --verdict -m ../out/reviewed-model -o ../out/rescored --overwrite")

rescored = stslib.read("../out/rescored")
second = stslib.review(rescored, seed=1).drop(columns="label").merge(answers)
final = stslib.clean(rescored, "clean", sample=second)
figures = ["threshold", "confidence", "precision", "recall"]
pd.DataFrame([cut.sample, final.sample], ["shipped", "trained"], figures).round(3)

# %% [markdown]
# To ask for a precision instead, add `precision=0.95`. Then write the training set.

# %%
final.kept[["sentence1", "sentence2"]].to_parquet("../out/training-set.parquet")
