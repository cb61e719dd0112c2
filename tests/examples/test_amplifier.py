"""Plays a stereo file through examples/amplifier, whose path is the argument."""

import array
import math
import subprocess
import sys
import tempfile
import unittest
import wave
from pathlib import Path

PROGRAM = sys.argv.pop()
FULL_SCALE = 32768


def overdriven(samples):
    tone = 0.0
    for sample in samples:
        tone += 0.2 * (0.7 * math.tanh(5 * sample / FULL_SCALE) - tone)
        yield tone * FULL_SCALE


class AmplifierTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.dry, self.wet = (str(Path(folder.name, name)) for name in ("dry.wav", "wet.wav"))

    def play(self):
        return subprocess.run([PROGRAM, self.dry, self.wet], capture_output=True, text=True)

    def test_each_channel_sounds_like_the_amplifier(self):
        notes = [(0.02, 20_000), (0.11, 6_000)]
        dry = [round(level * math.sin(pitch * i)) for i in range(48_001) for pitch, level in notes]
        with wave.open(self.dry, "wb") as file:
            file.setparams((2, 2, 48_000, 0, "NONE", ""))
            file.writeframes(array.array("h", dry))

        self.assertRegex(self.play().stdout, r"^1\.0 s of sound, at [\d.]+ times real time\n$")
        with wave.open(self.wet) as file:
            self.assertEqual(file.getparams()[:4], (2, 2, 48_000, 48_001))
            wet = array.array("h", file.readframes(48_001))
        for channel in range(2):
            expected = list(overdriven(dry[channel::2]))
            self.assertLess(math.dist(wet[channel::2], expected), 0.05 * math.hypot(*expected))

    def test_a_file_that_is_no_sound_is_named(self):
        Path(self.dry).write_text("silence")
        result = self.play()
        self.assertEqual(result.returncode, 1)
        self.assertIn(self.dry, result.stderr)
        self.assertFalse(Path(self.wet).exists())


unittest.main()
