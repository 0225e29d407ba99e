E2E_RUN ?= .
# Name one of these to test on that cluster in place of the sealed node.
E2E_KIND     ?=
E2E_MINIKUBE ?=
export E2E_RUN E2E_KIND E2E_MINIKUBE

.PHONY: e2e e2e-inputs e2e-prepare e2e-image bench-node

e2e: e2e-inputs ## Test with real Spark and Prometheus on a real node; E2E_RUN=regexp
	hack/node/e2e

e2e-inputs: agent .cache/jmx/0.11.0.jar .cache/jmx/0.20.0.jar .cache/e2e/probe/Probe.class control-plane

# All the fetching and compiling of `make e2e`, for CI to do while other tests wait.
e2e-prepare: e2e-inputs push-files
	go -C hack/helmlib build -o /dev/null .
	hack/node/e2e prepare

JOB_ROUNDS ?= 5
bench-node: ## Measure what the agent adds to a pod's start, a job and a scrape; MEASURE=regexp, JOB_ROUNDS=n
	$(MAKE) --no-print-directory e2e JOB_ROUNDS=$(JOB_ROUNDS) E2E_RUN='TestMeasure.*($(MEASURE))'

E2E_IMAGE   := local.test/sparkwarden:e2e
E2E_ARCHIVE := .cache/e2e/images/sparkwarden.tar
e2e-image:
	$(MAKE) --no-print-directory image IMAGE=$(E2E_IMAGE) VERSION=e2e BUILDER=$(BUILDER)
	mkdir -p $(dir $(E2E_ARCHIVE)) && rm -f $(E2E_ARCHIVE)
	$(if $(filter docker,$(BUILDER)),docker save -o $(E2E_ARCHIVE) $(E2E_IMAGE),$(BUILDER) push --quiet $(E2E_IMAGE) docker-archive:$(E2E_ARCHIVE):$(E2E_IMAGE))
	$(BUILDER) rmi $(E2E_IMAGE)

.cache/e2e/probe/Probe.class: $(wildcard agent/testdata/*.java)
	javac --release 8 -Xlint:-options -d $(@D) $^
