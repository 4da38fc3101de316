count_%: count_%.c
	$(CC) -O2 $< $$(pkg-config --cflags --libs $*) -o $@
