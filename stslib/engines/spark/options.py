"""spark-submit's options: reads the user's, and adds ours without overriding any."""

import os
from collections.abc import Sequence
from pathlib import Path

import javaproperties

from stslib._home import CONF

# Options that are another spelling of a setting.
_SETTING_OF = {
    "--master": "spark.master",
    "--remote": "spark.remote",
    "--deploy-mode": "spark.submit.deployMode",
    "--jars": "spark.jars",
    "--packages": "spark.jars.packages",
    "--repositories": "spark.jars.repositories",
    "--archives": "spark.archives",
    "--driver-memory": "spark.driver.memory",
    "--driver-java-options": "spark.driver.extraJavaOptions",
}
_FLAGS = {"--verbose", "-v", "--supervise", "--load-spark-defaults"}


class Options:
    """The settings that a spark-submit command line amounts to, and its remaining options."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.others: list[str] = []
        settings: dict[str, str] = {}
        spelt_out: dict[str, str] = {}
        home = Path(os.environ.get("SPARK_HOME", "/nonexistent"))
        properties = Path(os.environ.get("SPARK_CONF_DIR", home / "conf"), "spark-defaults.conf")
        words = iter(arguments)
        for word in words:
            option, joined, value = word.partition("=")
            value = value if joined or option in _FLAGS else next(words, "")
            if option in ("--conf", "-c"):
                settings.update([value.partition("=")[::2]])
            elif option in _SETTING_OF:
                spelt_out[_SETTING_OF[option]] = value
            else:
                self.others += [option] if option in _FLAGS else [option, value]
                properties = Path(value) if option == "--properties-file" else properties
        self.given = settings | spelt_out
        self._inherited = read_properties(properties)

    def get(self, setting: str, default: str = "") -> str:
        return self.given.get(setting, self._inherited.get(setting, default))

    @property
    def is_remote(self) -> bool:
        return bool(self.get("spark.remote", os.environ.get("SPARK_REMOTE", "")))

    @property
    def is_local(self) -> bool:
        """spark-submit refuses a master beside --remote."""
        return not self.is_remote and self.get(
            "spark.master", os.environ.get("MASTER", "local")
        ).startswith("local")

    def default(self, settings: dict[str, str]) -> None:
        self.given |= {name: value for name, value in settings.items() if not self.get(name)}

    def extend(self, setting: str, *values: str) -> None:
        """Adds to a comma-separated setting."""
        present = filter(None, self.get(setting).split(","))
        self.given[setting] = ",".join(dict.fromkeys([*present, *values]))

    def add_defaults(self, verbose: bool, cores: int | None = None) -> None:
        self.default(read_properties(CONF / "spark-defaults.conf"))
        if self.is_local:
            self.default(read_properties(CONF / "spark-local.conf"))
            master = f"local[{cores or '*'},2]"  # a failed task is tried once more
            self.default({"spark.master": os.environ.get("MASTER", master)})
        java_options = self.get("spark.driver.extraJavaOptions")
        if not verbose and "log4j" not in java_options:
            quiet = f"-Dlog4j2.configurationFile={(CONF / 'log4j2.properties').as_uri()}"
            self.given["spark.driver.extraJavaOptions"] = f"{java_options} {quiet}".strip()

    def arguments(self) -> list[str]:
        settings = (("--conf", f"{name}={value}") for name, value in self.given.items())
        return [*self.others, *(word for setting in settings for word in setting)]


def split_at_job(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Spark's options, and the job's name with its own arguments."""
    place = 0
    while place < len(arguments) and arguments[place].startswith("-"):
        place += 1 if arguments[place] in _FLAGS or "=" in arguments[place] else 2
    return list(arguments[:place]), list(arguments[place:])


def read_properties(path: Path) -> dict[str, str]:
    """Reads a file in Java's format, with its continued lines and its escapes."""
    text = path.read_text() if path.is_file() else ""
    return {name: value.strip() for name, value in javaproperties.loads(text).items()}
