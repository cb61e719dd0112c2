"""Tests of tools/weft-import. `tools/check-onnx quick` runs them."""
