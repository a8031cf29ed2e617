"""Succeeds only if the back end in argv compiles a kernel here and now, and it is right."""

import sys

import numpy as np

import reaxis

x = np.arange(6000, dtype="f4").reshape(60, 100)
plan = reaxis.Plan("f32[60,100] transpose()", backend="halide" if "halide" in sys.argv else "auto")
assert plan.tier == sys.argv[1], plan.reason
assert reaxis.stats().compiles == 1
assert np.array_equal(plan(x), x.T)
print(reaxis.__version__)
