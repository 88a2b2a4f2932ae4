import io
from dataclasses import replace

import pandas as pd
import pytest

import bayesot as bo

from_frame = bo.Tableaux.from_frame
TRIALS = {
    "subject": [1, 1, 2, 1],
    "input": ["pat", "ak", "pat", "pat"],
    "response": ["pa", "a", "pat", "pa"],
    "rt": [0.4, 0.5, 0.3, 0.9],
}


def test_round_trip(awkward):
    for seed in range(120):
        data = awkward(seed, groups=seed % 5 < 2, parses=seed % 7 < 2)
        assert from_frame(data.to_frame()) == data, seed


def test_round_trip_of_constraints_named_like_other_columns(coda):
    for names in (["count", "input", "Notes"], ["Frequency", "Item", "tableau"]):
        data = replace(coda, constraints=names)
        assert from_frame(data.to_frame()) == data


@pytest.mark.parametrize("options", [{}, {"dtype": str}, {"dtype_backend": "numpy_nullable"}])
def test_a_frame_that_pandas_read(coda, options):
    rows = "pat,pat,12,,,1\n,pa,3,1,,\n,pata,,,2,\nak,ak,,,,1\n,a,7,1,,\n"
    for head in ("Input,Output,Frequency,Max,Dep,*Coda\n", ",,,Max,Dep,*Coda\n"):
        assert from_frame(pd.read_csv(io.StringIO(head + rows), **options)) == coda


def test_labels_may_be_the_index(coda):
    assert from_frame(coda.to_frame().set_index(["input", "output"])) == coda


def test_columns_can_be_named(coda):
    frame = coda.to_frame().rename(columns={"input": "a", "output": "b", "count": "c"})
    frame = frame.assign(age=[4, 4, 4, 5, 5], rt=0.5).iloc[:, ::-1]
    names = {"input": "a", "output": "b", "count": "c", "constraints": coda.constraints}
    assert from_frame(frame, groups="age", **names) == replace(coda, groups={"age": ("4", "5")})
    with pytest.raises(bo.ModelError, match="Unknown column 'agee'"):
        from_frame(frame, groups="agee", **names)
    with pytest.raises(bo.DataError, match=r"column 'age'.*the same one"):
        from_frame(frame.assign(age=range(5)), groups="age", **names)


def test_an_error_names_the_row(coda):
    frame = coda.to_frame().assign(count=[1, 2, -3, 4, 5]).set_axis(list("vwxyz"))
    with pytest.raises(bo.DataError, match=r"row x.*count of -3"):
        from_frame(frame)


def test_trials_are_joined_to_violations(coda):
    table = coda.to_frame().drop(columns="count").rename(columns={"Max": "Foo"})
    table.attrs.clear()
    for violations in (coda, table):
        data = from_frame(pd.DataFrame(TRIALS), violations)
        assert (data.inputs, data.groups) == (("pat", "ak", "pat"), {"subject": ("1", "1", "2")})
        assert data.counts.tolist() == [0, 2, 0, 0, 1, 1, 0, 0]
        assert (data.violations == coda.take([0, 1, 0]).violations).all()
    pooled = from_frame(pd.DataFrame(TRIALS).assign(n=[1, 2, 3, 4]), coda, groups=[])
    assert pooled == coda.with_counts([3, 5, 0, 0, 2])


def test_a_condition_selects_the_violations(coda):
    table = replace(coda.take([0, 0]), groups={"style": ("fast", "slow")})
    trials = pd.DataFrame({"input": "pat", "output": ["pa", "pat"], "style": ["slow", "fast"]})
    data = from_frame(trials, table)
    assert (data.groups["style"], data.counts.tolist()) == (("slow", "fast"), [0, 1, 0, 1, 0, 0])


def test_a_response_that_is_no_candidate_is_refused(coda):
    trials = pd.DataFrame(TRIALS).assign(response=["pa", "a", "po", "pa"])
    with pytest.raises(bo.DataError, match=r"row 2.*'po' as a candidate of 'pat'"):
        from_frame(trials, coda)
    with pytest.raises(bo.DataError, match="'pat' twice"):
        from_frame(trials, coda.take([0, 0]))
