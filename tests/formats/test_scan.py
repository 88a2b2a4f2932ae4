import csv

import numpy as np
import pytest

from bayesot.formats.cells import text
from bayesot.formats.origin import Origin
from bayesot.formats.scan import scan


@pytest.mark.parametrize("seed", range(60))
def test_cells_are_those_of_the_csv_module(seed):
    rng = np.random.default_rng(seed)
    pools = [["", "0", "7", "120", '"5"', '""'], ["", "1", "01"], ["ʔa" * 30, "b", "", '"c"', " 1"]]
    widths = rng.integers(0, 7, 30) if seed % 2 else np.full(rng.integers(1, 30), 6)
    lines = [",".join(rng.choice(pools[(j + seed) % 3]) for j in range(n)) for n in widths]
    columns = scan("\n".join(lines), ",", Origin("test"))
    expected = [row + [""] * (len(columns) - len(row)) for row in csv.reader(lines)]
    assert [list(map(text, row)) for row in zip(*columns, strict=True)] == expected


@pytest.mark.parametrize("line", ['"a,b",1', '"a""b",1', '"a\nb",1', 'a"b,1', '",1', '"a" ,1'])
def test_other_quotes_are_left_to_the_csv_module(line):
    assert scan(line, ",", Origin("test")) is None
