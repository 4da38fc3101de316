"""Threads that multiply matrices of whole numbers, whose sums do not depend on their order."""

from concurrent.futures import ThreadPoolExecutor

import numpy


def trace_of_square(seed):
    matrix = numpy.random.default_rng(seed).integers(0, 100, (150, 150)).astype(float)
    return (matrix @ matrix).trace(), numpy.sort(numpy.sqrt(matrix), axis=None)[999]


with ThreadPoolExecutor(4) as pool:
    print(*pool.map(trace_of_square, range(16)), sep="\n")
