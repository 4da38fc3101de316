#!/usr/bin/env bash
# tests/emulated runs the real one. Here it must exist, and the command for it must parse.
test -x "$SOURCE/tests/emulated/boot.sh" && exec "${@:2}" --help
