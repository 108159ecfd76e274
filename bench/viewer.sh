#!/bin/bash
# Times the viewer end to end beside ffmpeg: a resize, a 3D LUT and sharpening, of a 1080p clip and a 24-megapixel photo.
# Usage: bench/viewer.sh VIEWER [VIEWER_FLAG]...
# Each line has a case, the viewer's seconds and ffmpeg's, separated by tabs. Each time is the better of two runs.
# Without ffmpeg, its column is "-" and the H.264 case is skipped. The inputs are renders of the viewer's scene, with grain.
# Environment: FRAME_COUNT (default 300); CASES, a regular expression that selects cases.
set -euo pipefail
viewer=("$(realpath "$(command -v "${1:?usage: bench/viewer.sh VIEWER [VIEWER_FLAG]...}")")" "${@:2}")
frame_count=${FRAME_COUNT:-300}
directory=$(mktemp -d)
trap 'rm -r "$directory"' EXIT
cd "$directory"
has_ffmpeg() { command -v ffmpeg >/dev/null; }

# run_quietly prints a command's output only if it fails.
run_quietly() { "$@" >log 2>&1 </dev/null || { cat log >&2; return 1; }; }

measure_seconds() {
	local TIMEFORMAT=%R
	for _ in 1 2; do
		rm -f output.*
		{ time run_quietly "$@" 2>&3; } 3>&2 2>&1 || return
	done | sort -n | sed -n 1p
}

create_input() {
	[[ -e $1 ]] && return
	case $1 in
	clip.mp4) create_input clip.y4m && run_quietly ffmpeg -i clip.y4m -preset veryfast clip.mp4 ;;
	clip.y4m) run_quietly "${viewer[@]}" --fx 'tonemap grain' --size 1920x1080 --frames "$frame_count" -o clip.y4m ;;
	photo.jpg) create_input photo.png && run_quietly "${viewer[@]}" photo.png --fx '' -o photo.jpg ;;
	photo.png) run_quietly "${viewer[@]}" --fx 'tonemap grain' --size 6000x4000 --frames 1 -o photo.png ;;
	esac
}

# run_case INPUT WIDTH HEIGHT [FFMPEG_OUTPUT_FLAG]... writes the input's format.
run_case() {
	local input=$1 output=output.${1#*.} width=$2 height=$3 viewer_seconds ffmpeg_seconds=-
	[[ $input =~ ${CASES:-.} ]] || return 0
	create_input "$input"
	viewer_seconds=$(measure_seconds "${viewer[@]}" "$input" --fx "resize(width=$width,height=$height,filter=lanczos) lut(file=look.cube) sharpen" -o "$output")
	if has_ffmpeg; then
		ffmpeg_seconds=$(measure_seconds ffmpeg -i "$input" -vf "scale=$width:$height:flags=lanczos,lut3d=look.cube,unsharp=3:3" "${@:4}" "$output")
	fi
	printf '%s\t%s\t%s\n' "$input" "$viewer_seconds" "$ffmpeg_seconds"
}

awk 'BEGIN {
	print "LUT_3D_SIZE 33"
	for (b = 0; b < 33; b++) for (g = 0; g < 33; g++) for (r = 0; r < 33; r++) printf "%f %f %f\n", (r / 32) ^ 0.9, g / 32, (0.9 * b + 0.1 * g) / 32
}' >look.cube

run_case clip.y4m 1280 720 -pix_fmt yuv420p
if has_ffmpeg; then run_case clip.mp4 1280 720 -pix_fmt yuv420p -crf 18; fi
run_case photo.jpg 3000 2000 -pix_fmt yuvj420p -q:v 2
run_case photo.png 3000 2000 -pix_fmt rgb24
