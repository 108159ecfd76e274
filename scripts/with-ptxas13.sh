#!/usr/bin/env bash
# Usage: with-ptxas13.sh COMMAND...
# Runs a command with the path of conda-forge's ptxas 13, which knows sm_120, in GLCUDA_PTXAS_13.
set -euo pipefail

toolkit=$("$(dirname "$0")/install-conda.sh" cuda-13.0 cuda-version=13.0 cuda-nvcc-tools)
GLCUDA_PTXAS_13=$toolkit/bin/ptxas exec "$@"
