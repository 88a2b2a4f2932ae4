import subprocess
import sys

CALLEE = """
from bayesot.compiled import compiled

@compiled()
def number():
    return {}
"""
CALLER = """
from numba import int64
from bayesot.compiled import callback, compiled
from callee import number

@compiled(nogil=True)
def twice():
    return 2 * number()

@callback(int64(int64))
def times(n):
    return n * number()

print(twice(), times.ctypes(3), len(twice.stats.cache_hits), times.cache_hits)
"""


def test_the_cache_lasts_until_a_callee_in_another_file_changes(tmp_path):
    def run(number):
        (tmp_path / "callee.py").write_text(CALLEE.format(number))
        command = [sys.executable, "-B", "-c", "import caller"]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    (tmp_path / "caller.py").write_text(CALLER)
    assert run(1) == ["2", "3", "0", "0"]
    assert run(1) == ["2", "3", "1", "1"]
    assert run(5) == ["10", "15", "0", "0"]
