.PHONY: bench

bench: control-plane ## Measure the real programs beside their baselines (Linux, kubectl)
	go run ./hack/bench
	@echo
	go run ./hack/benchexporter
