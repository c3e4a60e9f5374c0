"""Stages for pyspark.ml pipelines."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from pyspark.ml import Estimator
from pyspark.ml import Model as SparkModel
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
)
from pyspark.sql import DataFrame

from stslib.corpus.detection.columns import find_column
from stslib.engines.spark.udfs import collect_features
from stslib.engines.spark.workers import column
from stslib.model import Model, as_model, load
from stslib.models.training.labelled import Labelled, is_review
from stslib.models.training.labels import parse_labels
from stslib.spark._api import score


def _param(name: str, doc: str, convert: Any = TypeConverters.toString) -> Any:
    return Param(Params._dummy(), name, doc, convert)


class _PairParams(Params, DefaultParamsReadable, DefaultParamsWritable):
    aCol = _param("aCol", "the column of first sentences")
    bCol = _param("bCol", "the column of second sentences")
    intervals = _param("intervals", "whether to add sts_low and sts_high", TypeConverters.toBoolean)

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._setDefault(aCol="sentence1", bCol="sentence2", intervals=False)
        self.setParams(**params)

    def setParams(self, **params: Any) -> Any:
        if unknown := [name for name in params if not self.hasParam(name)]:
            raise TypeError(
                f"there is no parameter {unknown[0]}. Choose from: "
                f"{', '.join(p.name for p in self.params)}."
            )
        return self._set(**params)


class SimilarityModel(SparkModel, _PairParams):
    """Adds sts_score and sts_error. Saving it saves the model too.

    SimilarityModel(model="default", aCol="left", bCol="right").transform(df)
    """

    __module__ = "stslib.spark"  # saved pipelines name the class by this

    def __init__(self, model: Model | str | Path = "default", **params: Any) -> None:
        super().__init__(**params)
        self._source = model

    @property
    def model(self) -> Model:
        self._source = as_model(self._source)
        return self._source

    def _transform(self, dataset: DataFrame) -> DataFrame:
        a, b, intervals = (self.getOrDefault(name) for name in ("aCol", "bCol", "intervals"))
        return score(dataset, a, b, self.model, intervals=intervals)

    def write(self) -> "_ModelWriter":
        return _ModelWriter(self)

    @classmethod
    def read(cls) -> "_ModelReader":
        return _ModelReader(cls)


class SimilarityEstimator(Estimator, _PairParams):
    """Trains a system on a labelled DataFrame, which is collected to the driver.

    SimilarityEstimator(system="default", aCol="left", bCol="right", labelCol="gold").fit(df)
    """

    __module__ = "stslib.spark"

    system = _param("system", "a shipped system's name, or a recipe file")
    labelCol = _param("labelCol", "the column of labels")
    labelRange = _param(
        "labelRange", "the lowest and highest possible label", TypeConverters.toListFloat
    )

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self._setDefault(system="default", labelCol="label", labelRange=[])

    def _fit(self, dataset: DataFrame) -> SimilarityModel:
        from stslib.tasks.train import Trainer

        trainer = Trainer(self.getOrDefault("system"))
        get = self.getOrDefault
        names = [
            find_column(get(name), dataset.columns, "the DataFrame")
            for name in ("aCol", "bCol", "labelCol")
        ]
        rows = dataset.select(*(dataset[column(name)].cast("string") for name in names)).collect()
        a, b, labels = ([row[place] for row in rows] for place in range(3))
        about = np.full(len(rows), "pairs"), np.full(len(rows), is_review(dataset.columns))
        pairs = Labelled(
            a, b, parse_labels(labels, f"the column {names[2]}"), *about, np.ones(len(a))
        )
        label_range: Any = tuple(get("labelRange")) or None
        model = trainer.train(
            pairs, label_range, lambda *job: collect_features(dataset.sparkSession, *job)
        )
        return SimilarityModel(
            model, aCol=get("aCol"), bCol=get("bCol"), intervals=get("intervals")
        )


class _ModelWriter(DefaultParamsWriter):
    """The model's files go through Spark, so that they land wherever the pipeline does."""

    instance: SimilarityModel

    def saveImpl(self, path: str) -> None:
        super().saveImpl(path)
        with tempfile.TemporaryDirectory() as folder:
            self.instance.model.save(folder)
            files = [(file.name, bytearray(file.read_bytes())) for file in Path(folder).iterdir()]
        self.sparkSession.createDataFrame(files, "name string, content binary").write.parquet(
            f"{path}/model"
        )


class _ModelReader(DefaultParamsReader):
    def load(self, path: str) -> SimilarityModel:
        stage: SimilarityModel = super().load(path)
        with tempfile.TemporaryDirectory() as folder:
            for name, content in self.sparkSession.read.parquet(f"{path}/model").collect():
                Path(folder, Path(name).name).write_bytes(content)
            stage._source = load(folder)
        return stage
