"""The cases that tools/tensorflow-reference records."""
