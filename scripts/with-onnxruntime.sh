#!/usr/bin/env bash
# Usage: with-onnxruntime.sh COMMAND...
# Runs a command with conda-forge's ONNX Runtime for the CPU, in the version that examples/inference/go.mod needs.
set -euo pipefail

prefix=$("$(dirname "$0")/install-conda.sh" onnxruntime-1.24 'onnxruntime-cpp=1.24.*=*cpu')
# The runtime needs its own libstdc++, which must be found before GL's driver loads the system's.
ONNXRUNTIME_LIBRARY=$prefix/lib/libonnxruntime.so LD_LIBRARY_PATH=$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$@"
