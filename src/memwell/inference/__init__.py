"""All model code: finding the files, compiling them, and running them."""

import os

# Each reports its use to its makers unless this is set before it is imported. The Hugging Face client would name the
# agent that it runs under, and send figures on each transfer.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
