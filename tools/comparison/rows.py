"""The rows of the speed table, and their targets."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

from . import setups


class Kind(enum.Enum):
    TIME = enum.auto()
    MEMORY = enum.auto()
    COMPILATION = enum.auto()
    REBUILD = enum.auto()
    MODEL_TIME = enum.auto()
    MODEL_START = enum.auto()
    MODEL_MEMORY = enum.auto()
    GENERATION = enum.auto()
    PROMPT = enum.auto()
    PERPLEXITY = enum.auto()
    LANGUAGE_MEMORY = enum.auto()
    CAPACITY = enum.auto()
    LANGUAGE_BUILD = enum.auto()

    @property
    def is_of_language(self) -> bool:
        return self.value >= Kind.GENERATION.value

    @property
    def is_of_models(self) -> bool:
        return self in (Kind.MODEL_TIME, Kind.MODEL_START, Kind.MODEL_MEMORY)


@dataclass(frozen=True)
class Target:
    """weft is to be `ratio` times as fast as the best of the peers whose names start with one of
    `against`. As a limit, `ratio` is the most that weft may take, in multiples of that peer."""

    ratio: float
    against: tuple[str, ...]
    where: dict[str, str] = field(default_factory=dict)  # Only for the cases with these keys.
    is_limit: bool = False


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    programs: tuple[str, ...]  # Each is benchmarks/PROGRAM_benchmark.cpp.
    targets: tuple[Target, ...]
    kind: Kind = Kind.TIME
    cores: int = 1  # Unless a case has the key `threads`.
    frameworks: tuple[setups.Setup, ...] = ()
    tolerance: float = 0  # For the frameworks' results.
    packages: tuple[str, ...] = ()  # From Debian.
    rounds: int = 9
    turn_seconds: float = 0.1
    typical: float | None = None  # A target for the median of many cases.
    is_geometric: bool = False  # Whether `typical` is for their geometric mean instead.
    is_charted: bool = False


FRAMEWORKS = ("JAX", "PyTorch", "TensorFlow")
EIGEN = ("eigen",)
ONNX_RUNTIME = "ONNX Runtime"
LLAMA_CPP = "llama.cpp"

# Adam divides by a gradient's size, which magnifies the rounding of those near zero.
LOSS_TOLERANCE = 2e-3
OUTPUT_TOLERANCE = 1e-4

# "No slower", where both sides should do the very same work and so differ only by noise.
LEVEL = 0.95


def _of_models(name: str, title: str, kind: Kind, typical: float, cores: int = 1) -> Row:
    return Row(
        name,
        title,
        (),
        (Target(1, (ONNX_RUNTIME,), is_limit=kind is Kind.MODEL_MEMORY),),
        kind,
        cores,
        packages=("pkgconf", "time"),
        rounds={Kind.MODEL_TIME: 7, Kind.MODEL_START: 3, Kind.MODEL_MEMORY: 1}[kind],
        turn_seconds=0.25,
        typical=typical,
        is_geometric=True,
    )


def _of_language(
    name: str, title: str, kind: Kind, ratio: float, peer: str, rounds: int = 1
) -> Row:
    target = Target(ratio, (peer,), is_limit=kind not in (Kind.GENERATION, Kind.PROMPT))
    packages = ("pkgconf", "time", "libpcre2-dev", "fortunes-min")
    return Row(
        f"lm_{name}", f"SmolLM2, {title}", (), (target,), kind, packages=packages, rounds=rounds
    )


_ALL = (
    Row(
        "dense_step",
        "Adam step, 784-128-10, batch 32",
        ("dense_step",),
        (Target(2, FRAMEWORKS), Target(1.5, EIGEN)),
        frameworks=setups.SMALL_DENSE,
        tolerance=LOSS_TOLERANCE,
        is_charted=True,
    ),
    Row(
        "wide_step",
        "Adam step, 784-1024-1024-10, batch 256",
        ("wide_step",),
        (Target(1.2, FRAMEWORKS), Target(1.2, EIGEN, {"threads": "1"})),
        frameworks=setups.LARGE_DENSE,
        tolerance=LOSS_TOLERANCE,
        rounds=7,
        is_charted=True,
    ),
    Row(
        "conv_step",
        "Adam step, convolutional net, batch 64",
        ("conv_net",),
        (Target(1.8, FRAMEWORKS),),
        frameworks=setups.CONVOLUTIONAL,
        tolerance=LOSS_TOLERANCE,
        rounds=7,
        is_charted=True,
    ),
    Row(
        "conv_inference",
        "Frozen convolutional net, one image",
        ("conv_net",),
        (Target(1.3, (ONNX_RUNTIME,)),),
        frameworks=setups.INFERENCE,
        tolerance=OUTPUT_TOLERANCE,
        is_charted=True,
    ),
    Row(
        "frozen_mlp",
        "Frozen 16-32-32-4 tanh, one example",
        ("frozen",),
        (Target(1.3, EIGEN),),
        is_charted=True,
    ),
    Row(
        "frozen_lstm",
        "Frozen LSTM 1-32-1, one sample",
        ("recurrent",),
        (Target(1.3, EIGEN),),
        is_charted=True,
    ),
    Row("frozen_gru", "Frozen GRU 1-16-1, one sample", ("recurrent",), (Target(1.3, EIGEN),)),
    Row("stream", "8 causal convolutions, one sample", ("stream",), (Target(1, EIGEN),)),
    Row(
        "stream_block",
        "8 causal convolutions, a sample in a block of 64",
        ("stream",),
        (Target(1.3, EIGEN),),
    ),
    Row(
        "stream_share",
        "8 causal convolutions, one sample against its share of a block",
        ("stream",),
        (Target(2, ("block",), is_limit=True),),
    ),
    Row(
        "stream_dilation",
        "A causal convolution with a dilation of 16,384, one sample",
        ("stream",),
        (Target(1.3, ("undilated",), is_limit=True),),
    ),
    Row(
        "quadrotor",
        "A quadrotor's RK4 step with its Jacobians",
        ("quadrotor",),
        (Target(1, ("casadi",), {"states": "1"}), Target(3, ("casadi",), {"states": "64"})),
    ),
    Row(
        "reprojection",
        "10,000 reprojection residuals with their Jacobians",
        ("reprojection",),
        (Target(3, ("ceres",)),),
        packages=("libceres-dev",),
    ),
    Row(
        "per_example",
        "Each example's gradients, 784-128-10, batch 32",
        ("per_example",),
        (Target(1, FRAMEWORKS),),
        frameworks=setups.PER_EXAMPLE,
        tolerance=OUTPUT_TOLERANCE,
    ),
    _of_models("models", "Imported models, one core", Kind.MODEL_TIME, 1.25),
    _of_models("models_threads", "Imported models, two cores", Kind.MODEL_TIME, 1.25, cores=2),
    _of_models("models_start", "Imported models, to the first result", Kind.MODEL_START, 1),
    _of_models("models_memory", "Imported models, peak memory", Kind.MODEL_MEMORY, 1),
    _of_language("generate", "a new token", Kind.GENERATION, 1.15, LLAMA_CPP, rounds=5),
    _of_language("prompt", "a token of a prompt of 512", Kind.PROMPT, 1.25, LLAMA_CPP, rounds=3),
    _of_language("perplexity", "perplexity", Kind.PERPLEXITY, 1.01, LLAMA_CPP),
    _of_language("memory", "peak memory", Kind.LANGUAGE_MEMORY, 1.1, "needed"),
    _of_language(
        "capacity",
        "a new token at a capacity of 32,768",
        Kind.CAPACITY,
        1.1,
        "small_cache",
        rounds=9,
    ),
    _of_language("compile", "building", Kind.LANGUAGE_BUILD, 1, "minute"),
    Row(
        "counter",
        "Incrementing a counter",
        ("counter",),
        (Target(3, ("mutex",), is_limit=True),),
    ),
    Row(
        "queue",
        "FIFO queue of 1024 integers, per item",
        ("queue",),
        (Target(1.5, ("mutex", "tbb")),),
        cores=2,
        packages=("libtbb-dev", "libconcurrentqueue-dev"),
        rounds=7,
    ),
    Row(
        "branches",
        "Eight independent branches",
        ("branches",),
        (
            Target(LEVEL, ("serial",), {"us": "1"}),
            Target(LEVEL, ("serial",), {"us": "10"}),
            Target(1.7, ("serial",), {"us": "100"}),
            Target(1, ("tbb",)),
        ),
        cores=2,
        packages=("libtbb-dev",),
    ),
    Row(
        "predictions",
        "Predictions from two threads on one Session",
        ("predictions",),
        (Target(1.8, ("one_thread",)),),
        cores=2,
    ),
    Row(
        "pipeline",
        "Input pipeline, per batch of 32",
        ("pipeline",),
        (Target(5, ("tf.data",)),),
        cores=2,
        frameworks=setups.PIPELINES,
        rounds=5,
    ),
    Row(
        "sweep",
        "Dense nets of odd sizes",
        ("sweep",),
        (Target(1, EIGEN),),
        rounds=5,
        turn_seconds=0.02,
        typical=1.3,
    ),
    Row(
        "late_step",
        "Adam step after 100,000 others",
        ("late_step",),
        (Target(LEVEL, ("early",)),),
        rounds=7,
    ),
    Row(
        "named_step",
        "Adam step, 784-128-10, with those sizes named",
        ("named_step",),
        (Target(1.15, ("static",), is_limit=True),),
        rounds=7,
    ),
    Row(
        "memory",
        "Peak memory of training",
        ("dense_step", "wide_step", "conv_net"),
        (Target(1.2, ("planned",), is_limit=True),),
        kind=Kind.MEMORY,
        rounds=1,
    ),
    Row(
        "compile",
        "Compiling the 784-128-10 step",
        (),
        (Target(1, EIGEN, is_limit=True),),
        kind=Kind.COMPILATION,
        packages=("pkgconf",),
        rounds=3,
    ),
    Row(
        "rebuild",
        "Rebuilding after an edit, with weft::compiled",
        (),
        (
            Target(3, ("released",), {"program": "step"}),
            Target(4, ("released",), {"program": "fashion"}),
        ),
        kind=Kind.REBUILD,
        packages=("git",),
        rounds=3,
    ),
)

ROWS = {row.name: row for row in _ALL}
