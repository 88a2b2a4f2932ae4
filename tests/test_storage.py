import pickle

import numpy as np
import pytest
import xarray as xr

import bayesot as bo


@pytest.fixture(scope="module")
def fitted(make):
    data = make(
        [(7, [0, 1]), (3, [1, 0])],
        [(2, [0, 2]), (6, [1, 0])],
        constraints=["*ŋ/_#", "items"],
        candidates=["-ed", "=ta", "01", "NA"],
    )
    model = bo.MaxEnt(data, priors={"items": bo.priors.HalfNormal(2)})
    return model, model.fit(seed=3)


def test_a_fit_reopens_whole_and_ready_to_predict(fitted, tmp_path):
    model, fit = fitted
    bo.save_fit(fit, tmp_path / "fit.nc")
    back, again = bo.open_fit(tmp_path / "fit.nc")
    assert back == model
    assert (again.attrs["seed"], again.attrs["format_version"]) == (3, 1)
    xr.testing.assert_equal(again, fit)
    xr.testing.assert_equal(back.predict(again), model.predict(fit))
    assert back.log_evidence(again) == model.log_evidence(fit)
    xr.testing.assert_equal(pickle.loads(pickle.dumps(fit)), fit)


def test_other_files_are_refused(fitted, tmp_path):
    path = tmp_path / "fit.nc"
    path.write_text("input,output")
    with pytest.raises(bo.DataError, match="not a netCDF file"):
        bo.open_fit(path)
    xr.Dataset({"x": np.float64(1)}).to_netcdf(path, engine="h5netcdf")
    with pytest.raises(bo.DataError, match="not a fit"):
        bo.open_fit(path)
    newer = fitted[1].copy()
    newer.attrs["format_version"] = 2
    bo.save_fit(newer, path)
    with pytest.raises(bo.DataError, match="Upgrade"):
        bo.open_fit(path)


def test_an_interrupted_save_keeps_the_old_file(fitted, tmp_path, monkeypatch):
    def interrupt(tree, path, **options):
        path.write_text("half")
        raise KeyboardInterrupt

    (tmp_path / "fit.nc").write_text("old")
    monkeypatch.setattr(xr.DataTree, "to_netcdf", interrupt)
    with pytest.raises(KeyboardInterrupt):
        bo.save_fit(fitted[1], tmp_path / "fit.nc")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_path_may_begin_with_the_home_folder(fitted, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    bo.save_fit(fitted[1], "~/fit.nc")
    assert [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.nc")] == [
        "home/fit.nc"
    ]
    assert bo.open_fit("~/fit.nc")[0] == fitted[0]


def test_a_fit_is_not_saved_over_its_data(fitted, tmp_path):
    bo.write(fitted[0].data, path := tmp_path / "data.csv")
    with pytest.raises(bo.ModelError, match="is an input"):
        bo.save_fit(bo.MaxEnt(bo.read(path)).fit(seed=1), path)
    assert bo.read(path) == fitted[0].data
