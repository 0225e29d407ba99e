PLATFORMS  ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST       ?= dist
DIST_FLAGS ?= -trimpath
HELM       ?= helm
SHA256     := $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

# A chart's version must be semantic. Without a release tag, the one in Chart.yaml stays.
CHART_VERSION = $(shell echo '$(VERSION)' | sed -nE 's/^v?([0-9]+\.[0-9]+\.[0-9]+.*)/--version \1/p')

.PHONY: dist

dist: ## Write archives for PLATFORMS, the packaged chart and checksums to dist/ (needs Helm)
	@command -v $(HELM) >/dev/null || { echo "make dist needs Helm 3 or 4: put it on the PATH, or set HELM" >&2; exit 1; }
	@mkdir -p '$(DIST)' && rm -f '$(DIST)'/sparkwarden_*.tar.gz '$(DIST)'/sparkwarden-*.tgz
	$(HELM) package deploy/chart --destination '$(DIST)' --app-version '$(VERSION)' $(CHART_VERSION)
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; stage=.cache/dist/$$os-$$arch; \
		echo "Building for $$platform..."; \
		rm -rf $$stage; mkdir -p $$stage; \
		GOOS=$$os GOARCH=$$arch $(PROGRESS) go build $(DIST_FLAGS) -ldflags '$(LDFLAGS)' -o $$stage/ ./cmd/...; \
		cp LICENSE hack/kubectl_complete-sparkwarden $$stage/; \
		tar -czf '$(DIST)'/sparkwarden_$(VERSION)_$${os}_$$arch.tar.gz -C $$stage $$(ls $$stage); \
	done
	cd '$(DIST)' && $(SHA256) sparkwarden_*.tar.gz sparkwarden-*.tgz >checksums.txt
