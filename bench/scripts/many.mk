# A build of many short processes: three for each target.
targets := $(shell seq $(COUNT))
.PHONY: all $(targets)
all: $(targets)
$(targets):
	@echo 'int f$@(int x) { return x * $@; }' | gcc -xc -O1 -S -o - - | grep -c ret
