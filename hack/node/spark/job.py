"""job.py SECONDS runs Python tasks, then stays up as Job.java does."""
import os
import sys
import time

from pyspark import SparkContext

with SparkContext() as spark:
    total = spark.parallelize(range(100), 2).map(lambda n: 2 * n).sum()
    print(f"job: sum {total}\njob: holding", flush=True)
    deadline = time.monotonic() + int(sys.argv[1])
    while time.monotonic() < deadline and not os.path.exists("/dev/shm/release"):
        time.sleep(0.2)
