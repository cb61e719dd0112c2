"""Adam steps in TensorFlow: a concrete function with the fused Adam op, and no Keras."""

import importlib
from typing import Any

from .job import Job
from .problem import BETA1, BETA2, EPSILON, RATE, Array, Problem, layers_of

tf: Any = importlib.import_module("tensorflow")
VERSION: str = tf.__version__


def loss_of(weights: list[Array], x: Array, labels: Array) -> Array:
    *hidden, (last_kernel, last_bias) = layers_of(weights)
    for kernel, bias in hidden:
        if len(kernel.shape) == 4:
            x = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, kernel, 1, "VALID"), bias))
            x = tf.nn.max_pool2d(x, 2, 2, "VALID")
        else:
            x = tf.nn.relu(tf.nn.bias_add(x @ kernel, bias))
    logits = tf.nn.bias_add(tf.reshape(x, [x.shape[0], -1]) @ last_kernel, last_bias)
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))


def prepare(problem_file: str, options: list[str], cores: int) -> Job:
    """One call takes a step for each batch, which saves most of the time in Python."""
    problem = Problem.read(problem_file)
    tf.config.threading.set_intra_op_parallelism_threads(cores)
    # A negative count runs the ops on the calling thread.
    tf.config.threading.set_inter_op_parallelism_threads(-1 if cores == 1 else cores)

    weights = [tf.Variable(weight) for weight in problem.weights]
    means, squares = ([tf.Variable(tf.zeros_like(w)) for w in weights] for _ in range(2))
    count = tf.Variable(0.0)

    def step(x: Array, labels: Array) -> Array:
        with tf.GradientTape() as tape:
            loss = loss_of(weights, x, labels)
        t = count.assign_add(1.0)
        settings = {"lr": RATE, "beta1": BETA1, "beta2": BETA2, "epsilon": EPSILON}
        settings |= {"beta1_power": BETA1**t, "beta2_power": BETA2**t}
        gradients = tape.gradient(loss, weights)
        with tf.control_dependencies(gradients):
            for w, m, v, g in zip(weights, means, squares, gradients):
                tf.raw_ops.ResourceApplyAdam(
                    var=w.handle, m=m.handle, v=v.handle, grad=g, **settings
                )
        return loss

    batches = [(tf.constant(x), tf.constant(y)) for x, y in zip(problem.inputs, problem.labels)]
    one_pass = tf.function(lambda feeds: [step(*batch) for batch in feeds], autograph=False)
    call = one_pass.get_concrete_function(batches)
    return problem.job(lambda: call(batches))
