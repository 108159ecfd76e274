#!/usr/bin/env bash
# Usage: with-nvrtc.sh COMMAND...
# Runs a command with conda-forge's NVRTC 13 in CUDA_HOME and NVRTC 12 in CUDA_PATH. Neither needs a GPU.
set -euo pipefail

install=$(dirname "$0")/install-conda.sh
CUDA_HOME=$("$install" nvrtc-13 cuda-nvrtc=13)
CUDA_PATH=$("$install" nvrtc-12 cuda-nvrtc=12)
export CUDA_HOME CUDA_PATH
exec "$@"
