#!/usr/bin/env bash
# The formatter, the type checkers and the linters. It installs those that are missing.
set -euo pipefail

lint_version=v2.15.0
tools="${XDG_CACHE_HOME:-$HOME/.cache}/flakeline/golangci-lint-$lint_version"
if [ ! -x "$tools/golangci-lint" ]; then
	echo "== installing golangci-lint $lint_version"
	GOBIN="$tools" go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$lint_version"
fi

echo "== gofmt"
unformatted=$(gofmt -l cmd e2e internal migrations tools web)
if [ -n "$unformatted" ]; then
	printf 'These files need gofmt:\n%s\n' "$unformatted" >&2
	exit 1
fi

echo "== go build"
go build ./...

echo "== golangci-lint"
"$tools/golangci-lint" run --allow-parallel-runners ./...

echo "== go vet"
go vet ./...

echo "== tsc and eslint"
npm run --silent check

echo "== actionlint"
go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 -shellcheck= -pyflakes=
