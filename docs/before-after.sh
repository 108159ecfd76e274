#!/usr/bin/env bash
# Remakes the README's image: the viewer's scene, with no effects on the left and with these on the right. It needs ffmpeg.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/viewer" ../cmd/viewer

render() { "$work/viewer" --size 1280x720 --frames 16 --fx "$2" -o "$work/$1.png"; }
render before ''
render after 'ao(radius=0.8, intensity=1.5) taa dof(focus=14.5, focal_length=120, fstop=1.4)
	bloom(strength=0.12, firefly=100) exposure(stops=1) tonemap(curve=aces) vignette dither'
ffmpeg -nostdin -v error -y -i "$work/before.png" -i "$work/after.png" -filter_complex \
	'[0]crop=638:480:0:60,pad=640:480:color=white[left];[1]crop=640:480:640:60[right];[left][right]hstack' \
	-pix_fmt yuvj444p -q:v 2 -bitexact before-after.jpg
