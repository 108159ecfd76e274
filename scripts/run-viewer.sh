#!/usr/bin/env bash
# Runs build/viewer. Where no window can open, it writes an image instead.
set -euo pipefail

needs_window=true
for argument; do
	case $argument in
	-o* | --out | --out=* | -h | --help | doctor | effects) needs_window=false ;;
	esac
done
if ! $needs_window || [[ $(uname) != Linux ]]; then
	exec build/viewer "$@"
fi
if [[ -n ${DISPLAY:-} ]]; then
	build/viewer "$@" && exit
	status=$?
	# Containers and old SSH sessions often name a display that is not there.
	[[ $(build/viewer doctor 2>&1) == *"there is no display"* ]] || exit $status
fi
output_path=build/frame.png
build/viewer -o $output_path "$@"
echo "There is no display, so the image is in $PWD/$output_path"
