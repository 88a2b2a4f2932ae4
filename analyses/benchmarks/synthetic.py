"""Random tableaux of any size, with tokens drawn from a MaxEnt grammar."""

import numpy as np

import bayesot as bo
from bayesot.softmax import log_softmax


def tableaux(n: int, constraints: int, seed: int = 0, tokens: int = 10) -> bo.Tableaux:
    """Return `n` tableaux of 2 to 20 candidates, with about a fifth of the cells violated."""
    rng = np.random.default_rng(seed)
    offsets = np.concatenate([[0], np.cumsum(rng.integers(2, 21, n))])
    violations = rng.poisson(0.25, (offsets[-1], constraints)).astype(float)
    p = np.exp(log_softmax(-violations @ rng.exponential(1, constraints), offsets))
    return bo.Tableaux(
        constraints=tuple(f"C{j}" for j in range(constraints)),
        inputs=tuple(f"input{t}" for t in range(n)),
        offsets=offsets,
        candidates=tuple(f"output{c}" for c in range(offsets[-1])),
        violations=violations,
        counts=np.concatenate([rng.multinomial(tokens, q) for q in np.split(p, offsets[1:-1])]),
    )
