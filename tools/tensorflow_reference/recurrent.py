"""The cases of tests/recurrent: Keras's LSTM and GRU on given weights, with their gradients."""

from collections.abc import Callable
from typing import Any

from .libraries import Array, keras, tf
from .record import Arrays, Cases, Draws, Sections, run_cases

FEATURES = 2
UNITS = 9


def apply(
    kind: Any,
    x: Array,
    weights: list[Array],
    state: list[Array] | None = None,
    lengths: Array = None,
    **options: bool,
) -> Array:
    """All that the layer gives, as one row for each example."""
    layer = kind(UNITS, dtype="float64", use_bias=len(weights) == 3, **options)
    layer.zero_output_for_mask = layer.return_sequences
    layer.build(x.shape)
    mask = None if lengths is None else tf.sequence_mask(lengths, x.shape[1])
    with keras.StatelessScope(state_mapping=list(zip(layer.weights, weights, strict=True))):
        results = tf.nest.flatten(layer(x, initial_state=state, mask=mask))
    if layer.go_backwards and layer.return_sequences:
        # Keras lists the outputs as it made them. Its Bidirectional turns them round too.
        results[0] = tf.reverse(results[0], [1])
    return tf.concat([tf.reshape(result, [x.shape[0], -1]) for result in results], 1)


def inputs(gates: int, *bias_rows: int) -> Arrays:
    draws = Draws(19 + gates + len(bias_rows))
    lengths = [3, 1, 0, 2, 3, 1, 3, 2]
    return {
        "x": draws.reals(-2, 2, len(lengths), 3, FEATURES),
        "lengths": tf.constant(lengths),
        "h": draws.reals(-1, 1, len(lengths), UNITS),
        "kernel": draws.reals(-1, 1, FEATURES, gates * UNITS),
        "recurrent": draws.reals(-1, 1, UNITS, gates * UNITS),
        "bias": draws.reals(-1, 1, *bias_rows, gates * UNITS),
    }


def lstm() -> Sections:
    kind = keras.layers.LSTM
    cases: Cases = {
        "padded": lambda x, lengths, h, c, kernel, recurrent, bias: apply(
            kind,
            x,
            [kernel, recurrent, bias],
            [h, c],
            lengths,
            return_sequences=True,
            return_state=True,
        ),
        "plain": lambda x, kernel, recurrent: apply(kind, x, [kernel, recurrent]),
    }
    return run_cases(cases, lstm=inputs(4) | {"c": Draws(18).reals(-2, 2, 8, UNITS)})


def gru() -> Sections:
    kind = keras.layers.GRU
    after: Cases = {
        "backwards": lambda x, lengths, h, kernel, recurrent, bias: apply(
            kind,
            x,
            [kernel, recurrent, bias],
            [h],
            lengths,
            return_sequences=True,
            return_state=True,
            go_backwards=True,
        ),
    }
    before: Cases = {
        # For an empty example, Keras's last output is zeros and weft's is the initial state.
        "last": lambda x, lengths, h, kernel, recurrent, bias: apply(
            kind, x, [kernel, recurrent, bias], [h], tf.maximum(lengths, 1), reset_after=False
        ),
    }
    return run_cases(after, reset_after=inputs(3, 2)) | run_cases(before, reset_before=inputs(3))


RECORDERS: list[Callable[[], Sections]] = [lstm, gru]
