# The upgrade tests start from the last release, whose chart and image come from this repository's history.
PREVIOUS_COMMIT := d7a00bc52bc583266acda4f71111fef8f94b86fc
PREVIOUS_DIR    := .cache/e2e/previous

# The sealed node has no route out, so the tools of `make push` and its test are built first.
e2e-inputs: .cache/e2e/images/previous.tar $(TOOLS)/image $(TOOLS)/registry

$(PREVIOUS_DIR)/Makefile:
	git cat-file -e $(PREVIOUS_COMMIT) || git fetch --depth=1 origin $(PREVIOUS_COMMIT)
	mkdir -p $(@D) && git archive $(PREVIOUS_COMMIT) | tar -x -C $(@D)

.cache/e2e/images/previous.tar: $(PREVIOUS_DIR)/Makefile
	mkdir -p $(@D)
	$(MAKE) -C $(PREVIOUS_DIR) e2e-image E2E_IMAGE=local.test/sparkwarden:previous E2E_ARCHIVE=$(CURDIR)/$@ BUILDER=$(BUILDER)
