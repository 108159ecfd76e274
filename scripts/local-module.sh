# shellcheck shell=bash
# Sourced by scripts that fetch this module as a user would, but from the checkout's last commit.
# It sets module and work, and gives Go a separate module cache and no network.

module=$(go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go mod download
dependencies=file://$(go env GOMODCACHE)/cache/download
PATH=$(go env GOROOT)/bin:$PATH
export GOMODCACHE=$work/modules GOPROXY=$dependencies GOSUMDB=off GOFLAGS=-modcacherw GOTOOLCHAIN=local GOWORK=off

# from_git VERSION sends requests for the module to a local repository in which HEAD has that version.
from_git() {
	git clone --quiet --bare . "$work/repository.git"
	git -C "$work/repository.git" update-ref "refs/tags/$1" "$(git rev-parse HEAD)"
	git config --file "$work/gitconfig" "url.file://$work/repository.git.insteadOf" "https://$module"
	export GIT_CONFIG_GLOBAL=$work/gitconfig GIT_ALLOW_PROTOCOL=file GONOPROXY=$module
}
