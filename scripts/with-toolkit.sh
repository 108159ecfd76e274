#!/usr/bin/env bash
# Usage: with-toolkit.sh COMMAND...
# Runs a command with the pinned CUDA toolkit first on PATH, and its header directory in
# GLCUDA_CUDA_HEADERS. The toolkit is GLCUDA_TOOLKIT, or else installed into the user's cache.
set -euo pipefail

nvcc_version=12.0.76
packages=(
	cuda-version=12.0
	"cuda-nvcc-tools=$nvcc_version" "cuda-nvcc-dev_linux-64=$nvcc_version"
	cuda-cudart-dev=12.0.107 cuda-cccl_linux-64=12.0.90
)

toolkit=${GLCUDA_TOOLKIT:-$("$(dirname "$0")/install-conda.sh" cuda-$nvcc_version "${packages[@]}")}
if [[ $("$toolkit/bin/nvcc" --version) != *"V$nvcc_version"* ]]; then
	echo "$toolkit/bin/nvcc is not version $nvcc_version, the only one that reproduces the committed PTX." >&2
	exit 1
fi
PATH=$toolkit/bin:$PATH GLCUDA_CUDA_HEADERS=$toolkit/targets/x86_64-linux/include exec "$@"
