# make run                            the demo's dashboard
# make run SOURCE=... [FLAGS='...']   your own sources, with further flags of the server
# make test                           every test
# make check                          the linters, and the tests that need no database
# make race                           the race detector, over the packages with shared state
# make bench [AGAINST=COMMIT]         speed and size, alone or as ratios to a commit; SIZE=0.05 is quicker
# make dist [PLATFORMS=linux/amd64]   archives of the commands, in dist/

export CGO_ENABLED = 0
# The Cloud Storage client is used over HTTP only.
export GOFLAGS := $(shell go env GOFLAGS) -tags=disable_grpc_modules
export SOURCE

.PHONY: run build dist test lint check race bench

run:
	@scripts/install-missing.sh $(if $(FLAKELINE_DATABASE_URL)$(findstring --database-url,$(FLAGS)),,postgres)
	@$(MAKE) --no-print-directory build
	@exec scripts/serve.sh $(FLAGS)

build:
	@echo "Building into bin/. The first time takes a few minutes."
	@go build -ldflags '-s -w' -o bin/ ./cmd/...

PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

dist:
	@scripts/dist.sh $(PLATFORMS)

RUNNERS = e2e/testdata/runners

test: node_modules $(RUNNERS)/node_modules
	@scripts/install-missing.sh postgres chromium pgbouncer nginx pytest cargo java_runners
	@go mod download -C $(RUNNERS)/go && go mod download -C $(RUNNERS)/ginkgo
	go test -timeout 30m ./...

lint: node_modules
	@scripts/lint.sh

check: lint
	@go test $$(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | grep -v -e pgtest -e storetest -e localpg | cut -d ' ' -f 1)

# The large packages give only their tests of work at once. On Linux the detector needs a C compiler.
race:
	@scripts/install-missing.sh postgres gcc
	CGO_ENABLED=1 go test -race -timeout 30m ./internal/query/... ./internal/util/... ./internal/auth/... ./internal/github ./internal/client/failurefile ./internal/client/session
	CGO_ENABLED=1 go test -race -timeout 30m -run 'AtOnce|Lock|Workers|Partition|Queued|EveryKindOfLink' ./internal/store ./internal/pipeline ./internal/api ./web

bench: build
	@scripts/install-missing.sh postgres
	go run ./tools/bench -size $(or $(SIZE),1) $(if $(AGAINST),-against $(AGAINST)) $(FLAGS)

# The browser tests use axe-core, and .ci/run the rest.
node_modules: package-lock.json
	@scripts/install-missing.sh npm
	npm ci
	@touch $@

# The tests of flakeline run start Jest, Vitest and Playwright.
$(RUNNERS)/node_modules: $(RUNNERS)/package-lock.json
	@scripts/install-missing.sh npm
	npm ci --prefix $(RUNNERS) --ignore-scripts
	@touch $@
