#!/usr/bin/env bash
# Usage: gpu-bundle.sh PACKAGE...
# Builds build/gpu-bundle: run.sh, and an archive of the packages' GPU tests, the viewer and the benchmarks.
set -euo pipefail

limit_mb=50
bundle=build/gpu-bundle
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
flags=(-tags gpu -ldflags '-s -w')

module=$(go list -m)
tested=$(go list -tags gpu -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' "$@")
mkdir "$staging/tests"
for package in $tested; do
	echo "${package#"$module"/}"
done >"$staging/packages"
# Build the shared dependencies once, then link in parallel.
go list -export -tags gpu "$@" >/dev/null
xargs -r -P "$(nproc)" -I{} go test -c -vet=off "${flags[@]}" -o "$staging/tests/{}.test" ./{} <"$staging/packages"

for program in cmd/viewer bench; do
	if compgen -G "$program/*.go" >/dev/null; then
		go build "${flags[@]}" -o "$staging/$(basename $program)" ./$program
	fi
done

rm -rf $bundle
mkdir -p $bundle
# A dictionary that holds several binaries finds the code that they repeat.
tar -C "$staging" -c . | xz -T0 --block-size=256MiB --x86 --lzma2=preset=1,dict=128MiB,nice=273,depth=16 >$bundle/programs.tar.xz
cp scripts/bundle-run.sh $bundle/run.sh

size_mb=$(du -sm $bundle | cut -f1)
echo "$bundle: $size_mb MB, with the tests of $(wc -l <"$staging/packages") packages"
if ((size_mb >= limit_mb)); then
	echo "The bundle must stay under $limit_mb MB." >&2
	exit 1
fi
