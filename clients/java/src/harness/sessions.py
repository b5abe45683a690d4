"""Runs the example job in a new Spark session for each line of input, all in one JVM.

A line is JSON: the session's `conf`, and how many seconds to `pause` before the job runs once more.
"""

import json
import sys
import time

from job import run
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

SparkContext().stop()  # the first session's conf would stay in the JVM, as system properties
for line in sys.stdin:
    order = json.loads(line)
    with SparkSession.builder.config(conf=SparkConf().setAll(order["conf"].items())).getOrCreate() as spark:
        total = run(spark)
        if order["pause"]:
            time.sleep(order["pause"])
            total = run(spark)
    print(total, flush=True)
