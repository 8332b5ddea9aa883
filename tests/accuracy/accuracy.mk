# `make accuracy` measures the tables of gpusim-accuracy(7) again: those for which it is given data.

SILICON = ../shared/silicon
RECORDED = $(or $(TRACES),$(BUILD)/traces)
APPS =
OUR_PATH = PATH='$(abspath $(BUILD))/bin':"$$PATH"

# TABLE, COMMAND: what the command prints replaces what lies between that table's markers.
define retabulate
$(OUR_PATH) tests/accuracy/$(2) >$(BUILD)/$(1).table
sed -i -e '/^\.\\" BEGIN $(1)/r $(BUILD)/$(1).table' \
	-e '/^\.\\" BEGIN $(1)/,/^\.\\" END/{/^\.\\" /!d}' man/gpusim-accuracy.7
endef

$(BUILD)/curves: tests/accuracy/curves.cu
	nvcc -O2 -cudart shared -o $@ $<

.PHONY: accuracy accuracy-published accuracy-h100 accuracy-curves accuracy-v100 accuracy-apps \
	accuracy-tma
accuracy-published: all $(BUILD)/unit/cards
	$(call retabulate,published,measure published $(BUILD)/unit/cards)

accuracy-h100: all
	$(call retabulate,h100,measure h100 $(SILICON) $(RECORDED))

accuracy-curves: all $(BUILD)/curves
	$(call retabulate,curves,measure curves $(SILICON) $(BUILD)/curves)

accuracy-v100: all
	$(call retabulate,v100,measure v100 $(SILICON) $(RECORDED) $(APPS)/bin/v100)

accuracy-apps: all
	$(OUR_PATH) tests/accuracy/apps run $(SILICON) $(APPS) >$(BUILD)/apps.csv
	$(call retabulate,cards,apps cards <$(BUILD)/apps.csv)
	$(call retabulate,programs,apps programs <$(BUILD)/apps.csv)
	tests/accuracy/apps plot <$(BUILD)/apps.csv >examples/accuracy.svg

accuracy-tma: all
	$(OUR_PATH) KIND=micro tests/accuracy/apps run $(SILICON) $(APPS) 'h200 tma_*' >$(BUILD)/tma.csv
	$(call retabulate,tma,apps tma <$(BUILD)/tma.csv)

MEASURABLE = published $(if $(wildcard $(SILICON)),$(if $(wildcard $(RECORDED)),h100) \
	$(if $(shell command -v nvcc),curves) $(if $(APPS),apps $(if $(wildcard $(RECORDED)),v100)) \
	$(if $(wildcard $(APPS)/bin/h200/tma_*),tma))

# One at a time, since each rewrites the same page.
accuracy:
	$(MAKE) all
	$(MAKE) -j1 $(addprefix accuracy-,$(MEASURABLE))
	@echo 'Measured again: $(strip $(MEASURABLE)). Any other table needs SILICON, TRACES, APPS or nvcc.'
