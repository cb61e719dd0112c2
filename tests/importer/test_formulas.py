"""Arithmetic on symbolic sizes, against the same arithmetic on numbers."""

import itertools
import random
import unittest

from weft_import import formulas, sizes
from weft_import.formulas import Symbol

SYMBOLS = (Symbol("a"), Symbol("b", least=0))
POINTS = [dict(zip(SYMBOLS, each)) for each in itertools.product([1, 2, 3, 8, 37], [0, 1, 5, 64])]


def random_size(generator, depth=3):
    """A formula, and its value at each point."""
    if depth == 0 or generator.random() < 0.2:
        leaf = generator.choice([*SYMBOLS, *SYMBOLS, generator.randint(-4, 9)])
        is_number = isinstance(leaf, int)
        return leaf if is_number else formulas.of(leaf), [p.get(leaf, leaf) for p in POINTS]
    (a, xs), (b, ys) = random_size(generator, depth - 1), random_size(generator, depth - 1)
    n = generator.randint(1, 6)
    on_sizes, on_numbers = generator.choice(
        [
            (lambda p, q: p + q,) * 2,
            (lambda p, q: p - q,) * 2,
            (lambda p, q: p * q,) * 2,
            (lambda p, _: p // n,) * 2,
            (lambda p, q: (p + q) // n,) * 2,
            (sizes.smaller, min),
            (sizes.larger, max),
        ]
    )
    return on_sizes(a, b), list(map(on_numbers, xs, ys))


class Formulas(unittest.TestCase):
    def test_values_signs_and_quotients(self):
        generator, proofs = random.Random(1), 0
        for _ in range(300):
            (size, values), (other, _) = random_size(generator), random_size(generator, 2)
            with self.subTest(str(size)):
                self.assertEqual([formulas.evaluate(size, each) for each in POINTS], values)
                if sizes.never_below(size, 0):
                    proofs += 1
                    self.assertGreaterEqual(min(values), 0)
                if other != 0:
                    self.assertEqual(sizes.quotient(size * other, other), size)
        self.assertGreater(proofs, 100)

    def test_what_follows_from_a_division(self):
        a = formulas.of(SYMBOLS[0])
        self.assertEqual(((a + 1) // 2 + 1) // 2, (a + 3) // 4)
        self.assertTrue(sizes.never_below((a + 1) // 2 * 2, a))
        self.assertTrue(sizes.never_below(a, a // 3 * 3))
        self.assertFalse(sizes.never_below(a // 2, 1))
        self.assertTrue(sizes.never_below(a, sizes.smaller(a, 7)))
