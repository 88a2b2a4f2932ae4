"""Which rows compete: the mistake of pooling repeated inputs, and its relatives."""

from collections import Counter

import numpy as np
import pytest

import bayesot as bo

HEAD = "input|output|count|Max\n"


def tableaux(save, rows):
    """Read rows such as "a:x", or "a:x2" for other violations, and spell the tableaux."""
    cells = [row.split(":") for row in rows.split()]
    text = "".join(f"{given}|{x[0]}|1|{x[1:] or ord(x[0])}\n" for given, x in cells)
    data = bo.read(save(HEAD + text))
    spans = zip(data.inputs, data.offsets, data.offsets[1:], strict=False)
    return " ".join(f"{given}:{''.join(data.candidates[i:j])}" for given, i, j in spans)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("a:x a:y b:x b:y a:x a:y", "a:xy b:xy a:xy"),
        ("a:x a:y a:x a:y", "a:xy a:xy"),
        ("a:x a:y a:y a:x", "a:xy a:yx"),
        ("a:x :y a:x :y", "a:xy a:xy"),
        ("a:x :y :x :y", "a:xy a:xy"),
        ("a:x a:x a:x", "a:x a:x a:x"),
        ("a:x a:x b:x :y", "a:x a:x b:xy"),
        ("a:x a:y :z b:x :y", "a:xyz b:xy"),
        ("a:x :y a:z :w", "a:xy a:zw"),
        ("a:x b:x a:y b:y", "a:xy b:xy"),
        ("a:x a:x b:x a:y a:y b:y", "a:xy a:xy b:xy"),
        ("a:x a:x a:y a:y", "a:xy a:xy"),
        ("a:x1 a:y1 a:x2 a:y3", "a:xy a:xy"),
        ("a:x a:y a:z b:x b:y a:x a:y", "a:xyz b:xy a:xy"),
        ("a:x a:y a:z a:x a:y", "a:xyz a:xy"),
        ("a:x a:y b:x b:y a:x a:z c:x c:y a:y a:z", "a:xy b:xy a:xz c:xy a:yz"),
        ("a:x1 a:y1 a:x2 a:y2 b:x :y", "a:xy a:xy b:xy"),
        ("a:x a:y b:x b:y c:x c:y a:z", "a:xyz b:xy c:xy"),
        ("a:x :y1 :y2", "a:xyy"),
        ("a:x a:y1 a:y2", "a:xyy"),
    ],
)
def test_rows_that_compete(save, rows, expected):
    assert tableaux(save, rows) == expected


@pytest.mark.parametrize(
    "rows",
    ["a:x a:y a:y", "a:x1 a:x2 a:y1 a:y2", "a:x1 a:y a:x2 a:z", "a:x a:y b:x b:y c:x c:y a:z a:w"],
)
def test_what_is_unclear_is_refused(save, rows):
    with pytest.raises(bo.DataError, match=r"line \d.*add a column 'tableau'"):
        tableaux(save, rows)


def test_a_copied_row_is_pointed_out(save):
    with pytest.warns(bo.DataWarning, match="listed twice, first at line 4"):
        assert tableaux(save, "a:x :y :x") == "a:xyx"


def test_a_tableau_column_settles_it(save):
    data = bo.read(save("tableau|" + HEAD + "1|a|x|1|1\n2|a|x|0|2\n1|a|y|0|0\n2|a|z|4|0\n"))
    assert (data.candidates, data.counts.tolist()) == (tuple("xyxz"), [1, 0, 0, 4])
    assert not data.groups


def summary(data):
    """What any result depends on: each speaker's competitions, and the tokens of each candidate."""
    marks = data.with_constraints(sorted(data.constraints)).violations.tolist()
    speakers = data.groups.get("speaker", [""] * data.n_tableaux)
    tokens, sets = Counter(), Counter()
    for t, head in enumerate(zip(speakers, data.inputs, strict=True)):
        rows = range(*data.offsets[t : t + 2])
        sets[head, frozenset((data.candidates[i], *marks[i]) for i in rows)] += 1
        tokens.update({(head, data.candidates[i]): data.counts[i] for i in rows})
    return sets, tokens


@pytest.mark.parametrize("seed", range(100))
def test_shuffling_rows_and_columns_changes_no_result(save, seed):
    rng = np.random.default_rng(seed)
    grammar = [rng.integers(0, 3, (rng.integers(2, 5), 3)) for _ in range(4)]
    rows = [
        [f"s{speaker}", f"in{t}", f"out{i}", rng.integers(5), *marks]
        for speaker, t in rng.integers(0, (2, 4), (rng.integers(2, 9), 2))
        for i, marks in enumerate(grammar[t])
    ]
    table = np.array([["speaker", "input", "output", "count", "A", "B", "C"], *rows])[:, seed % 2 :]

    def result(table):
        return summary(bo.read(save("\n".join(map("|".join, table)))))

    shuffled = table[[0, *1 + rng.permutation(len(rows))]][:, rng.permutation(table.shape[1])]
    assert result(shuffled) == result(table)
    assert sum(len(rivals) * n for (_, rivals), n in result(table)[0].items()) == len(rows)
