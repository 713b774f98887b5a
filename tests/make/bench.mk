# `make bench` takes the figures of docs/performance.md; B='start slots' picks measures.

.PHONY: bench

bench: $(BUILD)/wicket $(BUILD)/fill_store
	@packaging/setup bubblewrap curl hyperfine time
	@tests/bench/run $(BUILD) $(B)
