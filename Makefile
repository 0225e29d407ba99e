# Each topic keeps its targets in hack/make/. `make help` lists them.
export CGO_ENABLED := 0

# One version names the programs, the image, the archives and the chart.
VERSION ?= $(shell sed -n 's/^version: //p' deploy/chart/Chart.yaml)
LDFLAGS := -s -w -X github.com/sparkwarden/sparkwarden/internal/version.stamped=$(VERSION)
TOOLS   := $(CURDIR)/.cache/tools

.PHONY: help build demo test test-properties test-faults fuzz lint generate clean

help: ## List the targets
	@awk -F':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

include $(wildcard hack/make/*.mk)

build: ## Write the three programs to bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

demo: control-plane ## Run both programs against a local API server and replay real Spark pods
	@echo "Building sparkwarden (a few minutes the first time)..."
	@$(PROGRESS) go build -o .cache/programs/ ./cmd/... ./hack/demo
	@exec .cache/programs/demo

# The race detector needs a C compiler, so it is opt-in: make test RACE=1.
test: control-plane ## Run unit, property and API-server tests
	$(if $(RACE),CGO_ENABLED=1 go test -race,go test) -timeout 20m ./...

# The tests of `make test` that SPARKWARDEN_LONG makes longer. Each has a target, so that CI can run it beside other work.
long_test = @git grep -q '^func $(2)(' $(1) || { echo "No test is called $(2)" >&2; exit 1; }; \
	SPARKWARDEN_LONG=1 go test -count=1 -timeout 30m -parallel 20 -run '^$(2)$$' $(1)

test-properties: control-plane ## Run the property test on 30,000 seeds
	$(call long_test,./test/admission,TestProperties)

test-faults: control-plane ## Run the fault tests at their full size
	$(call long_test,./test/install,TestReplicasAgreeAndHeal)
	$(call long_test,./test/exporter,TestCountsAreExactThroughFaults)

FUZZ     ?= FuzzReview
FUZZTIME ?= 10m
fuzz: ## Run the fuzz test FUZZ, by default the review handler's
	@file=$$(git grep -l '^func $(FUZZ)(' -- '*_test.go') || { echo "No fuzz test is called $(FUZZ)" >&2; exit 1; }; \
	go test ./$$(dirname $$file) -run '^$$' -fuzz '^$(FUZZ)$$' -fuzztime $(FUZZTIME)

# The other modules under hack/ only pin tools.
MODULES := . $(dir $(shell for mod in hack/*/go.mod; do ls $${mod%go.mod}main.go 2>/dev/null; done))

lint: $(GOLANGCI_LINT) ## Run go vet and golangci-lint in every module
	for module in $(MODULES); do (cd $$module && go vet -tags e2e ./... && $(GOLANGCI_LINT) run) || exit; done

generate: generate-api $(GENERATORS) ## Rewrite every generated file

clean: ## Remove everything that was built
	rm -rf bin dist .cache
