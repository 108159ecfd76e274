#!/usr/bin/env bash
# Remakes the images of effects.md from the viewer's scene, with the settings that stand above each. It needs ffmpeg.
# Arguments limit it to those effects.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/viewer" ../../cmd/viewer

curve='tonemap(curve=agx)'
shrink='resize(width=320, filter=area)'
enlarge='crop=80:45:290:130,scale=320:180:flags=neighbor'
posterize='lutrgb=r=round(val/17)*17:g=round(val/17)*17:b=round(val/17)*17'

render() { "$work/viewer" "${input[@]}" --fx "$1" -o "$work/$2.png" </dev/null; }

grep -B2 '^!\[' ../effects.md | sed -n 's/^`\(.*\)`$/\1/p' | while read -r effect; do
	name=${effect%%(*}
	[[ $# == 0 || " $* " == *" $name "* ]] || continue
	# The effect stands between first and last, in place of baseline. Then ffmpeg applies view.
	first="$curve $shrink" last='' baseline='' view=null frames=1
	case $name in
	exposure | autoexposure | grade | bloom | dof) first='' last="$curve $shrink" ;;
	ao) first='' last=$curve view='crop=320:180:160:130' ;;
	taa) first='' last=$curve view=$enlarge frames=16 ;;
	tonemap) first='exposure(stops=2)' last=$shrink ;;
	fxaa | median) first=$curve view=$enlarge ;;
	smaa) first=$curve view='crop=80:45:290:235,scale=320:180:flags=neighbor' ;;
	sharpen) first="$curve blur(sigma=0.8)" view=$enlarge ;;
	grain) first="$curve fxaa" view=$enlarge ;;
	bilateral) first="$curve fxaa grain(amount=0.5)" view=$enlarge ;;
	dither) view="$posterize,crop=80:45:0:0,scale=320:180:flags=neighbor" ;;
	resize) last='resize(width=320, filter=nearest)' ;;
	upscale) baseline='resize(width=640, filter=linear)' view=$enlarge ;;
	deband) first=$curve view='crop=160:90:0:0,scale=320:180:flags=neighbor' ;;
	motionblur) first=taa last=$curve view='crop=160:90:250:110,scale=320:180:flags=neighbor' frames=16 ;;
	esac
	input=(--size 640x360 --frames "$frames")
	if [[ $name == deband ]]; then
		render "$first" smooth
		ffmpeg -nostdin -v error -y -i "$work/smooth.png" -vf "$posterize" "$work/banded.png"
		input=("$work/banded.png") first=''
	fi
	render "$first $baseline $last" without
	render "$first $effect $last" with
	ffmpeg -nostdin -v error -y -i "$work/without.png" -i "$work/with.png" \
		-filter_complex "[0]$view,pad=324:180:color=white[left];[1]${view}[right];[left][right]hstack" -q:v 6 -bitexact "$name.jpg"
done
