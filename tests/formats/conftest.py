import numpy as np
import pytest

import bayesot as bo

AWKWARD = (
    *("-ed", "=ta", "+high", "@", "'pa", "'-ed", "''=x", '"pa', 'a"b"', "a,b", "a;b", "a\tb"),
    *("NA", "null", "None", "nan", "1", "01", "1.0", "1e3", "TRUE", "*", "**", "∅", "_", "#pa#"),
    *("ˈtʃʰa˥˩", "e\u0301x", "> a", "☞ a", ">", "a b", "a\nb", "[a]", "<b>", "\\a'", "!", "1,5"),
    *("input", "output", "Total", "a.", "# a", "---", "Pa", "pa"),
)
NAMES = ("Max", "*Coda", "Id", "Parse", "1", "2", "-voi", "=", "*[+hi]", "A,B", 'q"', "ʔ", "P", "N")


@pytest.fixture
def save(tmp_path):
    """Write text, in which | stands for the delimiter, and return the path."""

    def save(text, name="data.txt", delimiter="\t", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.replace("|", delimiter).encode(encoding))
        return path

    return save


@pytest.fixture(scope="session")
def coda():
    """What the small files of these tests hold."""
    return bo.Tableaux(
        constraints=["Max", "Dep", "*Coda"],
        inputs=["pat", "ak"],
        offsets=[0, 3, 5],
        candidates=["pat", "pa", "pata", "ak", "a"],
        violations=[[0, 0, 1], [1, 0, 0], [0, 2, 0], [0, 0, 1], [1, 0, 0]],
        counts=[12, 3, 0, 0, 7],
    )


@pytest.fixture(scope="session")
def awkward():
    """Draw tableaux whose labels are easy to mangle. Inputs may return."""

    def awkward(seed, whole=False, groups=False, parses=False):
        rng = np.random.default_rng(seed)

        def some(labels, n, replace=False):
            return [labels[i] for i in rng.choice(len(labels), n, replace=replace)]

        k, sizes = rng.integers(1, 5), rng.integers(1, 5, rng.integers(1, 6))
        values = [0, 0, 1, 2, 17] if whole else [0, 0, 1, 2, 1.125, 1 / 3, 1e-7]
        candidates = [label for n in sizes for label in some(AWKWARD, n)]
        data = bo.Tableaux(
            constraints=some(NAMES, k),
            inputs=some(AWKWARD, len(sizes)),
            offsets=np.cumsum([0, *sizes]),
            candidates=candidates,
            violations=rng.choice(values, (sizes.sum(), k)),
            counts=rng.choice([[0], [0, 1, 1250], [0, 0.25, 2.125]][seed % 3], sizes.sum()),
            parses=[f"({label})" for label in candidates] if parses else None,
            groups={g: some(AWKWARD, len(sizes), True) for g in ("speaker", "age") if groups},
        )
        return data.take(rng.integers(0, len(sizes), 5)) if seed % 2 else data

    return awkward
