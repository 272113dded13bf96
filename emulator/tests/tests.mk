# SPDX-License-Identifier: GPL-2.0
.PHONY: emulator-test emulator-guest-test emulator-verify

EMULATOR_TEST_FLAGS := -g -Wall -Wextra -Werror -Wno-missing-field-initializers

emulator-test: build/emulator-tests/host
	$<

build/emulator-tests/host: $(wildcard emulator/model/* emulator/tests/host/*) emulator/tests/intel.h
	mkdir -p $(@D)
	$(CC) $(EMULATOR_TEST_FLAGS) -O1 -fsanitize=address,undefined -fno-sanitize-recover=all \
		-o $@ $(filter %.c,$^)
