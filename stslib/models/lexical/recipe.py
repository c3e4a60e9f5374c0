"""A recipe names features, a regressor, and how pairs are routed. `--system` picks one."""

import difflib
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from stslib._errors import StsError
from stslib._home import SHIPPED
from stslib.features.families import FAMILIES
from stslib.models.names import PAPERS, permanent_name, shipped_folder

RECIPES = ("en-1", "en-2", "multi-1", *PAPERS)
ROUTINGS = ("pooled", "dataset", "gate", "soft-gate")
BLENDED = ["path_vectors", "link_vectors", "decayed_bigrams"]


@dataclass(frozen=True)
class Fitting:
    """The [regressor] table. The defaults are the SRI paper's."""

    kind: str = "svr"  # or "blend", PolyUCOMP's weighted mean
    gamma: float = 1.0
    c: float = 1.0
    epsilon: float = 0.1
    scale: bool = False  # standardise the dense features
    linear: bool = False  # fit a linear model first, and the SVR to its residual
    ridge: float = 10.0  # that linear model's penalty
    centres: int = 0  # if set, a least-squares SVR on this many kernel centres


@dataclass(frozen=True)
class Recipe:
    name: str
    features: list[str]
    regressor: Fitting = field(default_factory=Fitting)
    routing: str = "pooled"
    fallback: str = ""  # the data set whose regressor takes other pairs; else a pooled one does
    identical_is_5: bool = False

    @property
    def owner(self) -> str:
        """The shipped model whose word table and head it uses, if it uses a head."""
        return "multi-1" if "digits" in self.features else "en-2"

    @property
    def languages(self) -> list[str]:
        return list(shipped_folder(self.owner).manifest["training"].get("languages", ["en"]))

    @property
    def parts(self) -> set[str]:
        """What the lexicon must hold. WordNet is always there: the released hashes cover it."""
        return {"wordnet", *(part for name in self.features for part in FAMILIES[name].parts)}


def read_recipe(system: str | Path) -> Recipe:
    """Reads a recipe, by its shipped name or from a TOML file."""
    return recipe_from(
        {"name": Path(system).stem} | _settings(str(system), Path(), ()), str(system)
    )


def recipe_from(settings: Mapping[str, Any], source: str) -> Recipe:
    _check_table(settings, Recipe("", []), source)
    _check_table(settings.get("regressor", {}), Fitting(), source)
    fitting = Fitting(**settings.get("regressor", {}))
    recipe = Recipe(**{"features": [], **settings, "regressor": fitting})
    for family in recipe.features or [""]:
        _check_choice("feature family", family, FAMILIES, source)
    _check_choice("routing", recipe.routing, ROUTINGS, source)
    _check_choice("regressor kind", fitting.kind, ("svr", "blend"), source)
    if fitting.kind == "blend" and recipe.features != BLENDED:
        raise StsError(f"{source}: a blend has fixed features. Write features = {BLENDED}.")
    if (
        min(fitting.gamma, fitting.c, fitting.ridge) <= 0
        or min(fitting.epsilon, fitting.centres) < 0
    ):
        raise StsError(
            f"{source}: make gamma, c and ridge positive, and epsilon and centres at least 0."
        )
    return recipe


def _settings(system: str, folder: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    system = permanent_name(system) or system
    path = (
        SHIPPED / "recipes" / f"{system}.toml" if system in RECIPES else (folder / system).resolve()
    )
    if not path.is_file():
        raise StsError(
            f"there is no system {system}. Give default, {', '.join(RECIPES)}, or a recipe file."
        )
    if path in children:
        raise StsError(f"{system} extends itself. Remove one `extends` line.")
    try:
        own = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise StsError(f"{system} is not valid TOML: {error}. See conf/recipe.toml.") from None
    parent = (
        _settings(str(own.pop("extends")), path.parent, (*children, path))
        if "extends" in own
        else {}
    )
    settings = parent | own
    added = own.get("add_features", [])
    _check_table({"features": added, "regressor": own.get("regressor", {})}, Recipe("", []), system)
    settings["regressor"] = parent.get("regressor", {}) | own.get("regressor", {})
    if settings.pop("add_features", None):
        settings["features"] = list(dict.fromkeys([*settings.get("features", []), *added]))
    return settings


def _check_table(settings: Mapping[str, Any], example: Any, source: str) -> None:
    for key, value in settings.items():
        _check_choice("setting", key, [known.name for known in fields(example)], source)
        expected = dict if key == "regressor" else type(getattr(example, key))
        if type(value) is not expected and not (expected is float and type(value) is int):
            raise StsError(
                f"{source}: {key} = {value!r} has the wrong type. Give a {expected.__name__}."
            )


def _check_choice(what: str, value: Any, choices: Collection[str], source: str) -> None:
    if value not in list(choices):
        close = difflib.get_close_matches(str(value), choices, 1)
        remedy = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(choices)}."
        raise StsError(f"{source}: there is no {what} {value!r}. {remedy}")
