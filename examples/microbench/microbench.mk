# `make microbench GPU=a100` sets a preset beside the card in this machine. It needs nvcc.

MICROBENCH_GPU = $(or $(GPU),v100)
# The oldest architecture that has all of that card's benchmarks.
MICROBENCH_ARCH = $(if $(filter h100% h200 gh200,$(GPU)),90a,$(if $(filter a100% rtx%,$(GPU)),80,75))

.PHONY: microbench
microbench: export PATH := $(abspath $(BUILD))/bin:$(PATH)
microbench: all $(BUILD)/microbench-$(MICROBENCH_ARCH)
	@examples/microbench/compare '$(abspath $(lastword $^))' '$(MICROBENCH_GPU)'

$(BUILD)/microbench-%: examples/microbench/microbench.cu $(wildcard examples/microbench/*.cuh)
	nvcc -O2 -cudart shared -DARCH=$(*:a=) -gencode arch=compute_$*,code=compute_$* -o $@ $<
