"""TensorFlow, Keras and NumPy, loaded by name so that type checking does not need them."""

import importlib
import os
from typing import Any

# TensorFlow's own kernels, not oneDNN's, which treat NaN differently and depend on the CPU.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
os.environ["KERAS_BACKEND"] = "tensorflow"

tf: Any = importlib.import_module("tensorflow")
keras: Any = importlib.import_module("keras")
np: Any = importlib.import_module("numpy")

Array = Any
