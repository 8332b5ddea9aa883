.PHONY: bench-cards
bench-cards: all
	@PATH='$(abspath $(BUILD))/bin':"$$PATH" tests/bench/cards $(TRACES)
