"""All model code: finding the files, compiling them, and running them."""

import os

# ONNX Runtime reports its use to its makers unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
