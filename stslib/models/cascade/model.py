"""A cheap model scores every pair, and a cross-encoder takes a second look at the least certain."""

from dataclasses import asdict, dataclass, replace

import pyarrow as pa

from stslib._store import Folder
from stslib.models.lexical.model import LexicalModel
from stslib.models.lexical.model import open_model as open_lexical
from stslib.models.protocol import Prediction, Request, Stored
from stslib.models.transformer.weights import Transformer


@dataclass(frozen=True)
class Escalation:
    encoder: str  # its name on Hugging Face
    widest_kept: float  # a pair goes to the encoder if half its interval is wider than this
    trust: float  # the encoder's share of such a pair's score
    narrowing: float  # what that does to its interval


class Cascade:
    def __init__(self, first: LexicalModel, settings: Escalation) -> None:
        self.first = first
        self.settings = settings
        self.encoder = Transformer(settings.encoder)
        name = "accurate-" + first.traits.name.removeprefix("en-")
        self.traits = replace(first.traits, name=name, escalates=True)
        self.errors, self.encode, self.features = first.errors, first.encode, first.features
        self.explain, self.inspect, self.route = first.explain, first.inspect, first.route

    def predict(self, a: pa.Array, b: pa.Array, request: Request) -> Prediction:
        """Decided pair by pair, so that a score never depends on the rest of the corpus."""
        found = self.first.predict(a, b, replace(request, intervals=True))
        scores = found.scores
        half_widths = found.half_widths
        trust = self.settings.trust
        is_unsure = ~found.is_settled & (
            half_widths > self.settings.widest_kept
            if request.threshold is None
            else abs(scores - request.threshold) <= half_widths
        )
        second = self.encoder.score(*(side.filter(is_unsure).to_pylist() for side in (a, b)))
        scores[is_unsure] = trust * second + (1 - trust) * scores[is_unsure]
        half_widths[is_unsure] *= self.settings.narrowing
        return found._replace(is_escalated=is_unsure)

    def stored(self) -> Stored:
        first = self.first.stored()
        settings = asdict(self.settings)
        about = first.about | {"kind": "cascade", "cascade": settings}
        return first._replace(about=about, identity=[first.identity[0], settings])


def open_model(folder: Folder) -> Cascade:
    return Cascade(open_lexical(folder), Escalation(**folder.manifest["cascade"]))
