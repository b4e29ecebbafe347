"""Programs that use NVIDIA's libraries, and that check their own results."""

import os
import shlex
from pathlib import Path

config = globals()["config"]

toolkit = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda"))
for header in ("cublasLt.h", "cufft.h", "cusolverDn.h", "cusparse.h"):
    if (toolkit / "include" / header).exists():
        config.available_features.add(header)

script = shlex.quote(str(Path(__file__).parent / "Inputs/convert.sh"))
# It goes first, so that the substitutions in it are made.
config.substitutions.insert(
    0, ("%convert", f"bash {script} %memshift %runtime_include %s %t")
)
if compiler := os.environ.get("MEMSHIFT_GPU_COMPILER"):
    config.environment["MEMSHIFT_GPU_COMPILER"] = compiler
