.PHONY: bench-threads
bench-threads: all
	@PATH='$(abspath $(BUILD))/bin':"$$PATH" tests/bench/threads $(TRACES)
