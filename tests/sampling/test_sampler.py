import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import bayesot as bo
from bayesot.sampling import nuts, warp
from bayesot.sampling.geometry import Geometry
from bayesot.sampling.likelihood import exponentiate


@pytest.fixture(scope="module")
def model():
    return bo.MaxEnt(bo.load("dutch-inventory"))


def test_the_seed_decides_the_draws(model):
    first = model.fit()
    again, other = (model.fit(seed=first.attrs["seed"] + step) for step in (0, 1))
    assert again["posterior"].equals(first["posterior"])
    assert not other["posterior"].equals(first["posterior"])


def test_a_short_run_is_lengthened(model):
    fit = model.fit(seed=1, draws=20)
    assert fit.azstats.ess()["weight"].min() >= 400


@pytest.mark.parametrize(("needed", "converged"), [(0.99, True), (1.0, False)])
def test_divergences_tighten_the_run_or_are_reported(
    model, monkeypatch, recwarn, needed, converged
):
    real = nuts.run

    def diverge(geometry, chains, tune, draws, target, seed):
        points, statistics = real(geometry, chains, tune, draws, target, seed)
        statistics["diverging"][0, :3] = target < needed
        return points, statistics

    monkeypatch.setattr(nuts, "run", diverge)
    fit = model.fit(seed=1)
    assert (fit.attrs["converged"], fit.attrs["target_accept"] >= 0.99) == (converged, True)
    assert ["3 transitions diverged" in str(w.message) for w in recwarn] == [True] * (not converged)


def test_the_geometry_has_the_right_inverse_jacobian_and_gradient(model):
    rng, density = np.random.default_rng(0), model._density()
    root = rng.normal(size=(4, 4))
    geometry = Geometry.normal(density, rng.uniform(0.5, 3, 4), root @ root.T)
    z, steps = rng.normal(size=4), 1e-6 * np.eye(4)
    point, log_jacobian = geometry.to_points(z)
    assert geometry.from_points(point) == pytest.approx(z)
    jacobian = (geometry.to_points(z + steps)[0] - geometry.to_points(z - steps)[0]) / 2e-6
    assert log_jacobian == pytest.approx(np.linalg.slogdet(jacobian)[1])
    gradient = np.empty(4)
    warp.log_density(
        z, gradient, geometry.plan, geometry.lean, density.address, density.table.ctypes.data
    )
    assert gradient == pytest.approx((geometry(z + steps) - geometry(z - steps)) / 2e-6, rel=1e-5)


def test_a_model_too_large_for_correlations_gets_the_same_posterior(model, monkeypatch):
    dense = model.fit(seed=1)
    for module in ("peaks", "geometry"):
        monkeypatch.setattr(f"bayesot.sampling.{module}.MAX_DENSE", 0)
    fit = model.fit(seed=1)
    weight, known = (f["posterior"]["weight"].mean(("chain", "draw")).values for f in (fit, dense))
    assert weight == pytest.approx(known, abs=0.01)
    assert model.log_evidence(fit) == pytest.approx(model.log_evidence(dense), abs=0.1)


def test_the_vectorised_exponential_is_exact_to_rounding():
    x = -np.concatenate([[0, 800, np.inf], np.geomspace(1e-20, 700, 10_000)])
    found = x.copy()
    exponentiate(found)
    assert found == pytest.approx(np.exp(x), rel=5e-16, abs=0)


def test_other_data_and_priors_compile_nothing(model):
    from numba.core import event

    model.fit(seed=1)
    with event.install_recorder("numba:compile") as compiled:
        bo.MaxEnt(bo.load("finnish"), prior=bo.priors.HalfNormal(3)).fit(seed=1)
    assert not compiled.buffer


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_a_long_fit_shows_progress_and_stops_on_ctrl_c(model, tmp_path):
    model.fit(seed=1)  # Fills the disk cache.
    command = ["fit", "dutch", "--draws", "3000000", "--save", str(tmp_path / "fit.nc")]
    with subprocess.Popen(
        [sys.executable, "-m", "bayesot", *command],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert b"Sampling" in process.stderr.read(20)
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert not list(tmp_path.iterdir())
