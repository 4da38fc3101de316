"""Spreads heat over a plate with NumPy's vector loops."""

import importlib
import sys

numpy = importlib.import_module("numpy")  # by name, since its stubs are too new for this mypy
plate = numpy.zeros((400, 400))
plate[0, :] = 100
for _ in range(int(sys.argv[1])):
    around = plate[2:, 1:-1] + plate[:-2, 1:-1] + plate[1:-1, 2:] + plate[1:-1, :-2]
    plate[1:-1, 1:-1] = around / 4
print(round(float(plate.sum()), 3))
