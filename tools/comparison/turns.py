"""Short turns, so that a change in the machine's speed falls on every contender."""

from collections.abc import Callable, Mapping

# Takes one more sample.
Turn = Callable[[], float]


def take_turns(turns: Mapping[str, Turn], rounds: int) -> dict[str, list[float]]:
    """Every other round runs backwards, so that no contender always follows the same one."""
    samples: dict[str, list[float]] = {name: [] for name in turns}
    order = list(turns)
    for _ in range(rounds):
        for name in order:
            samples[name].append(turns[name]())
        order.reverse()
    return samples
