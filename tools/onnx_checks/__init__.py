"""The checks behind tools/check-onnx."""
