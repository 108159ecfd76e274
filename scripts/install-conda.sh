#!/usr/bin/env bash
# Usage: install-conda.sh NAME PACKAGE...
# Installs conda-forge packages into the directory NAME of the user's cache, unless that is done, and prints its path.
set -euo pipefail

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/glcuda/$1
if [[ ! -e $prefix/.installed ]]; then
	if ! command -v micromamba >/dev/null; then
		echo "Installing $1 needs micromamba. Get it from your package manager or as the Mamba project's manual describes." >&2
		exit 1
	fi
	echo "Installing ${*:2} from conda-forge into $prefix" >&2
	rm -rf "$prefix"
	micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:2}" >&2
	touch "$prefix/.installed"
fi
echo "$prefix"
