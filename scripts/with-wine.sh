#!/usr/bin/env bash
# Usage: with-wine.sh COMMAND...
# Runs a command under Xvfb, in an environment where go builds for Windows, and go run and go test execute under Wine.
set -euo pipefail

# Optimizing go-gl's C takes minutes.
export GOOS=windows GOARCH=amd64 CGO_ENABLED=1 CGO_CFLAGS=-O0 CC=x86_64-w64-mingw32-gcc
export WINEPREFIX=${XDG_CACHE_HOME:-$HOME/.cache}/glcuda/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe="
export GOFLAGS="${GOFLAGS:-} -exec=wine"

if [[ ! -e $WINEPREFIX/.installed ]]; then
	mkdir -p "$WINEPREFIX"
	xvfb-run --auto-servernum sh -c 'wineboot --init && wineserver --wait' >&2
	# Go's runtime needs ProcessPrng, which Wine 8 lacks.
	library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
	[[ -e $library ]] || $CC -shared -x c -o "$library" - -ladvapi32 <<-'END'
		unsigned char SystemFunction036(void *buffer, unsigned long size);
		__declspec(dllexport) int ProcessPrng(void *buffer, unsigned long long size) { return SystemFunction036(buffer, size); }
	END
	touch "$WINEPREFIX/.installed"
fi

# One server outlives the command's processes, so that each of them starts quickly.
# shellcheck disable=SC2016
exec xvfb-run --auto-servernum bash -c 'wineserver --persistent; trap "wineserver --kill" EXIT; wineboot; "$@"' bash "$@"
