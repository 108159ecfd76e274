#!/usr/bin/env bash
# Usage: with-wine.sh check-windows-viewer.sh
# Builds the viewer for Windows. It must convert a file with no window, and then keep a window open until Escape.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/viewer.exe" ./cmd/viewer
cd "$work"

wine viewer.exe --size 96x54 --fx 'blur(sigma=1) tonemap(curve=agx)' -o frame.png
[[ $(head -c 4 frame.png) == $'\x89PNG' ]]

timeout 120 wine viewer.exe --fx 'blur(sigma=1)' frame.png &
viewer=$!
window=$(timeout 60 xdotool search --sync --onlyvisible --name glcuda)
xdotool windowfocus --sync "$window" key Escape
wait $viewer
