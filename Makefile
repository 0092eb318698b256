.PHONY: help build install demo setup test lint soak bench release

PREFIX ?= $(HOME)/.local

help: ## List these targets
	@awk -F':.*## ' '/^[a-z]+:.*## / { printf "  make %-8s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/voln-vp
	CGO_ENABLED=0 go build -trimpath -o bin/voln-vp ./cmd/voln-vp

install: build ## Install voln-vp into PREFIX/bin (default ~/.local/bin)
	mkdir -p "$(PREFIX)/bin" && install bin/voln-vp "$(PREFIX)/bin/voln-vp"

release: ## Build the archives and Debian packages into dist/
	@scripts/release.sh

demo: build ## Install the emulators if missing, then build and test the examples
	@scripts/demo.sh

setup: ## Install what the tests need: emulators, compilers and Debian's guests
	@for script in scripts/setup/*.sh; do "$$script" || exit; done

test: setup ## Run every test; TESTFLAGS=-race adds the race detector
	go test -timeout 20m $(TESTFLAGS) ./...

lint: ## Run gofmt, go vet, golangci-lint and shellcheck, and build for other hosts
	@scripts/lint.sh

soak: setup ## Run the long tests: repeats on a loaded host, and very large suites
	VOLN_VP_SOAK=1 go test -count=1 -timeout 2h -v -run 'Soak' ./...

bench: setup ## Measure voln-vp beside its peers; BENCH=PATTERN selects
	@for script in scripts/setup-bench/*.sh; do "$$script" || exit; done
	go test -count=1 -timeout 1h -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x ./bench
