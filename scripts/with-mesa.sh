#!/usr/bin/env bash
# Usage: with-mesa.sh COMMAND...
# Runs a command whose headless contexts use conda-forge's Mesa 26 (llvmpipe, OpenGL 4.6) instead of the system's drivers.
set -euo pipefail

prefix=$("$(dirname "$0")/install-conda.sh" mesa-26.2 mesa-llvmpipe=26.2)
# An absolute path in the vendor file replaces LD_LIBRARY_PATH, which would affect every program that the command starts.
vendor_file=$prefix/egl_vendor.json
[[ -e $vendor_file ]] ||
	printf '{"file_format_version": "1.0.0", "ICD": {"library_path": "%s"}}\n' "$prefix/lib/libEGL_mesa.so.0" >"$vendor_file"
# Two Mesa versions must not share a shader cache.
MESA_SHADER_CACHE_DIR=$prefix/shader-cache __EGL_VENDOR_LIBRARY_FILENAMES=$vendor_file exec "$@"
