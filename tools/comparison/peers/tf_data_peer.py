"""The input pipeline of benchmarks/pipeline_benchmark.cpp in tf.data."""

import importlib
from typing import Any

from .job import Job

tf: Any = importlib.import_module("tensorflow")
VERSION: str = tf.__version__

EXAMPLES = 60_000
BUFFER = 10_000
BATCH = 32


def prepare(problem_file: str, options: list[str], cores: int) -> Job:
    """`gather` shuffles and batches indices, and only then fetches the rows. The result is the sum
    of an epoch's labels."""
    images = tf.random.uniform([EXAMPLES, 784])
    labels = tf.range(EXAMPLES)
    if "gather" in options:
        indices = tf.data.Dataset.range(EXAMPLES).shuffle(BUFFER).batch(BATCH)
        batches = indices.map(lambda batch: (tf.gather(images, batch), tf.gather(labels, batch)))
    else:
        rows = tf.data.Dataset.from_tensor_slices((images, labels))
        batches = rows.cache().shuffle(BUFFER).batch(BATCH)

    if "tuned" in options:
        pipeline = batches.prefetch(tf.data.AUTOTUNE)
    else:
        # The tuner's bookkeeping costs time for each element.
        untuned = tf.data.Options()
        untuned.autotune.enabled = False
        pipeline = batches.prefetch(16).with_options(untuned)

    # The loop runs inside TensorFlow, so Python costs nothing per batch.
    epoch = tf.function(
        lambda: pipeline.reduce(0, lambda total, batch: total + tf.reduce_sum(batch[1]))
    )
    return Job(epoch, EXAMPLES // BATCH, EXAMPLES * (EXAMPLES - 1) // 2)
