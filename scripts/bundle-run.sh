#!/usr/bin/env bash
# Runs glcuda's GPU bundle on a host with an NVIDIA GPU, its driver and the GL loaders.
#
#   run.sh test [PACKAGES [FLAG...]]      the tests; PACKAGES is all, or a list such as cudart,stage
#   run.sh sanitize [PACKAGES [FLAG...]]  short tests under compute-sanitizer; by default those of stage
#   run.sh bench [ARG...]                 the benchmarks
#   run.sh viewer [ARG...]                the viewer
#
# FLAGs go to each test binary, as in -test.run=Blur -test.v. JOBS (1) packages run at
# once, each for at most TIMEOUT (300) seconds. Tests that make a kernel fault also need
# GLCUDA_TEST_FAULTS=1. Read docs/testing.md first.
set -euo pipefail

mode=${1:-}
case $mode in
test | sanitize | bench | viewer) shift ;;
*)
	sed -n '2,/^set /s/^# \?//p' "$0" >&2
	exit 2
	;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
xz -dc -T0 "$(dirname "$0")/programs.tar.xz" | tar -C "$work" -x
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin

# run_package PACKAGE FLAG... prints a summary line, after the output of a failed or verbose run.
run_package() {
	local package=$1 limit=${TIMEOUT:-300} verdict=ok start=$SECONDS log
	shift
	log=$(mktemp -p "$work")
	(cd "$work" && timeout -k 5 $((limit + 10)) "${wrapper[@]}" "tests/$package.test" -test.timeout="${limit}s" "$@") >"$log" 2>&1 ||
		verdict=FAIL
	if [[ $verdict == FAIL || " $*" == *" -test."@(v|bench)* ]]; then
		flock "$work/packages" cat "$log"
	fi
	printf '%-4s  %s%s  %ds\n' $verdict "$package" "$label" $((SECONDS - start)) >>"$work/summary"
}

# run_packages LIST FLAG... runs them all, whatever fails.
run_packages() {
	local list=${1//,/ } package
	shift
	[[ $list != all ]] || list=$(<"$work/packages")
	for package in $list; do
		while (($(jobs -rp | wc -l) >= ${JOBS:-1})); do wait -n || true; done
		run_package "${package#./}" "$@" &
	done
	wait
}

require_gpu() {
	if ! nvidia-smi -L; then
		echo "run.sh $mode needs an NVIDIA GPU and its driver." >&2
		exit 1
	fi
}

summarize() {
	sort "$work/summary"
	! grep -q '^FAIL' "$work/summary"
}

wrapper=()
label=
case $mode in
test)
	require_gpu
	run_packages "${1:-all}" "${@:2}"
	summarize
	;;
sanitize)
	require_gpu
	for tool in memcheck racecheck; do
		# Tests make driver calls fail on purpose, some in child processes.
		# The tools lose track of kernels that many contexts launch at once.
		wrapper=(compute-sanitizer --tool "$tool" --error-exitcode 1 --report-api-errors no --target-processes application-only)
		label=" ($tool)"
		run_packages "${1:-stage}" -test.short -test.parallel=1 "${@:2}"
	done
	summarize
	;;
bench) (cd "$work" && ./bench "$@") ;;
viewer) "$work/viewer" "$@" ;;
esac
