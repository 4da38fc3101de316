# A thin front for the CMake presets.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

build = cmake --preset $(1) && cmake --build --preset $(1) --parallel $(JOBS)

.PHONY: all demo test test-full install packages bench lint format clean
.NOTPARALLEL:

all:
	@scripts/setup build
	$(call build,release)

demo: all
	build/release/bin/tallis stat -- gzip --stdout build/release/bin/tallis > /dev/null

test:
	@scripts/setup build package test
	$(call build,dev)
	ctest --preset dev --parallel $(JOBS)
	scripts/lint build/dev
	$(call build,sanitize)
	ctest --preset sanitize --parallel $(JOBS)

test-full: test
	@scripts/setup full
	$(call build,dev)
	ctest --preset full --parallel $(JOBS) --label-regex slow --no-tests=ignore

install: all
	cmake --install build/release --prefix "$(PREFIX)"

packages: all
	@scripts/setup package
	cpack --config build/release/CPackConfig.cmake
	python3 -m pip wheel --no-index --wheel-dir build/release/packages \
		--config-settings build-dir=build/release .

bench:
	@scripts/setup build test bench
	cmake --preset dev
	cmake --build --preset dev --parallel $(JOBS) --target bench

lint:
	@scripts/setup build test
	$(call build,dev)
	scripts/lint build/dev

format:
	scripts/lint --format

clean:
	rm -rf build
