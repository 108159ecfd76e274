#!/usr/bin/env bash
# Compiles and links every package and program for Windows and linux/arm64. Nothing is run.
set -euo pipefail
# Optimizing go-gl's C takes minutes.
export CGO_ENABLED=1 CGO_CFLAGS=-O0

echo "windows/amd64"
GOOS=windows GOARCH=amd64 CC=x86_64-w64-mingw32-gcc go build ./...

# The GL and X11 headers are the same on arm64. For the libraries, the linker gets
# stubs that export the same names as this machine's.
echo "linux/arm64"
libraries=$PWD/build/arm64-libraries
mkdir -p "$libraries"
for name in GL X11 Xcursor Xi Xinerama Xrandr Xxf86vm; do
	nm -D --defined-only --without-symbol-versions "$(gcc -print-file-name=lib$name.so)" |
		awk '$2 == "T" && $3 !~ /^_(init|fini)$/ { print ".globl " $3 "\n.type " $3 ", %function\n" $3 ": ret" }' |
		aarch64-linux-gnu-gcc -x assembler -shared -nostdlib -o "$libraries/lib$name.so" -
done
GOOS=linux GOARCH=arm64 CC=aarch64-linux-gnu-gcc CGO_LDFLAGS="'-L$libraries'" go build ./...
