"""Stand-ins for NLTK's data, where only its 500 MB bundle could be had.

They are enough to hold the two papers' systems to their plain references: a small tagger that NLTK
trains here, Debian's WordNet 3.0, and the stop words of the shipped lexicon. They have a cache of
their own, so that no real job finds them.
"""

import json
import random
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from nltk.tag.perceptron import PerceptronTagger

from stslib._home import cache_folder
from stslib.lexicon.lexicon import lexicon_folder
from stslib.text import nltk_data, tagger
from stslib.text.arrays import decoded, restored

TAGGER = "taggers/averaged_perceptron_tagger_eng"
# Model-written and model-labelled.
TAGGED = """
The/DT dog/NN is/VBZ running/VBG quickly/RB to/TO the/DT river/NN ./.
A/DT man/NN bought/VBD a/DT large/JJ red/JJ car/NN in/IN Paris/NNP ./.
The/DT woman/NN has/VBZ purchased/VBN a/DT big/JJ sofa/NN and/CC 3/CD cats/NNS ./.
Gold/NN rose/VBD ,/, and/CC iron/NN fell/VBD by/IN 12,000/CD in/IN 1999/CD ./.
The/DT men/NNS do/VBP not/RB sing/VB ./.
A/DT doctor/NN buys/VBZ water/NN ,/, not/RB music/NN ./.
The/DT couch/NN was/VBD sold/VBN by/IN a/DT physician/NN of/IN France/NNP ./.
Three/CD dogs/NNS ran/VBD to/TO Germany/NNP ./.
The/DT geese/NNS were/VBD flying/VBG over/IN better/JJR ,/, larger/JJR churches/NNS and/CC wolves/NNS ./.
The/DT cat/NN ate/VBD fish/NN ./.
A/DT man/NN is/VBZ playing/VBG a/DT guitar/NN ./.
A/DT puppy/NN sleeps/VBZ on/IN the/DT couch/NN ./.
She/PRP will/MD buy/VB an/DT automobile/NN on/IN Monday/NNP ./.
They/PRP are/VBP slicing/VBG their/PRP$ onions/NNS very/RB slowly/RB ./.
Who/WP has/VBZ the/DT biggest/JJS red/JJ rose/NN ?/.
He/PRP said/VBD that/IN the/DT prices/NNS had/VBD fallen/VBN ./.
"""


def are_needed():
    return not (cache_folder("nltk_data") / TAGGER).is_dir()


def use():
    nltk_data.cache_folder = tagger.cache_folder = partial(cache_folder, "stand-ins")


def make():
    home = cache_folder("stand-ins", "nltk_data")
    makers = {TAGGER: _tagger, "corpora/wordnet": _wordnet, "corpora/stopwords": _stop_words}
    for resource, maker in makers.items():
        if not (home / resource).is_dir():
            with tempfile.TemporaryDirectory(dir=home) as scratch:
                (made := Path(scratch, "made")).mkdir()
                maker(made)
                if any(made.iterdir()):
                    (home / resource).parent.mkdir(exist_ok=True)
                    made.rename(home / resource)


def _tagger(folder):
    sentences = [[tuple(w.rsplit("/", 1)) for w in s.split()] for s in TAGGED.strip().splitlines()]
    random.seed(0)
    small = PerceptronTagger(load=False)
    small.train(sentences, nr_iter=8)
    known = {"the": "DT", "of": "IN", ".": "."}  # its dictionary takes only words seen 20 times
    parts = {"weights": small.model.weights, "tagdict": known, "classes": tagger.TAGS}
    for name, part in parts.items():
        (folder / f"{Path(TAGGER).name}.{name}.json").write_text(json.dumps(part))


def _wordnet(folder):
    if not shutil.which("apt-get"):
        return
    unpack = "apt-get download -qq wordnet-base && dpkg-deb -x wordnet-base*.deb ."
    if not subprocess.run(unpack, shell=True, cwd=folder.parent).returncode:
        shutil.copytree(folder.parent / "usr/share/wordnet", folder, dirs_exist_ok=True)
        # Debian leaves out the names of the lexicographers' files, which no test needs.
        (folder / "lexnames").write_text("".join(f"{n:02}\tfile{n}\t0\n" for n in range(45)))


def _stop_words(folder):
    words = decoded(restored(lexicon_folder()["wordnet"], "stop_words"))
    (folder / "english").write_text("\n".join(words))
