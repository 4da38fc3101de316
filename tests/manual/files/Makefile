# Stands in for the project's Makefile, without building again: each target must exist there.
all:
	@$(MAKE) --dry-run -C $(SOURCE) all > /dev/null

install:
	@$(MAKE) --dry-run -C $(SOURCE) install > /dev/null
	cmake --install $(BUILD) --prefix $(PREFIX)

demo test test-full bench packages:
	@$(MAKE) --dry-run -C $(SOURCE) $@ > /dev/null
