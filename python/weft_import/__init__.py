"""Turns an ONNX model into weft source.

reading -> translation, by converters -> variables -> header, program -> output

A converter maps a node's values to new ones with `algebra`, `movement` and `layouts`. Those compute
at once on constants, and otherwise build an `Expr`, which is one call in the generated C++.

Nothing is computed from a weight, which is only rearranged. `parameters` tells which initializers
are weights, and `sharing` which of their uses are one variable.
"""
