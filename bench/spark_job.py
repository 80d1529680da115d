"""Times headcount.spark beside Spark's own distinct counts, in one warm session, and prints Markdown.

Usage: PYTHONPATH=build/python .venv/bin/python bench/spark_job.py FILE.parquet COLUMN [--master URL]
It needs the build and the packages of scripts/test-integration.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from measure import best_of
from pyspark.sql import SparkSession, functions

import headcount
import headcount.spark

Way = Callable[[Path], int]


def ways(spark: SparkSession, column: str) -> dict[str, Way]:
    def aggregate(expression: object) -> Way:
        return lambda path: int(spark.read.parquet(path.as_uri()).select(expression).first()[0])

    return {
        "headcount.spark, files": lambda path: headcount.spark.count(path, column).estimate,
        "headcount.spark, data frame": lambda path: (
            headcount.spark.count(spark.read.parquet(path.as_uri()), column).estimate
        ),
        "approx_count_distinct, default (5%)": aggregate(functions.approx_count_distinct(column)),
        "approx_count_distinct, 0.82%": aggregate(functions.approx_count_distinct(column, 0.0082)),
        "hll_sketch_agg, 14 bits": aggregate(functions.hll_sketch_estimate(functions.hll_sketch_agg(column, 14))),
    }


def measure(way: Way, path: Path) -> tuple[float, int]:
    """The first run, which gives the estimate, is not timed: it starts Python workers and warms the JVM."""
    estimate = way(path)

    def run() -> float:
        started = time.perf_counter()
        way(path)
        return time.perf_counter() - started

    return best_of(run), estimate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=lambda name: Path(name).resolve())
    parser.add_argument("column")
    parser.add_argument("--master", default="local[*]")
    arguments = parser.parse_args()
    os.environ["PYSPARK_PYTHON"] = sys.executable
    if arguments.master.startswith("local"):
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    truth = headcount.count(arguments.file, arguments.column, sketch="exact").estimate
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    with SparkSession.builder.master(arguments.master).config(map=settings).getOrCreate() as spark:
        print(f"Spark {spark.version}, {spark.sparkContext.defaultParallelism} cores, {truth:,} distinct IDs\n")
        print("| | Seconds | Error |\n| --- | ---: | ---: |")
        for name, way in ways(spark, arguments.column).items():
            seconds, estimate = measure(way, arguments.file)
            print(f"| {name} | {seconds:.2f} | {estimate / truth - 1:+.2%} |", flush=True)


if __name__ == "__main__":
    main()
