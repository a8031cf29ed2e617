"""Hands the preloaded sanitizer on to another Python, and to no other program that a test starts.

A program that has the sanitizer built in refuses to run with a second copy.
"""

import os
import sys

if script := os.environ.pop("REAXIS_TEST_PYTHON", None):
    sys.executable = script
    del os.environ["LD_PRELOAD"], os.environ["LSAN_OPTIONS"]
