"""Compilation with numba, cached on disk until any source that the code may call changes.

numba's own cache looks at the caller's file alone, so it would keep running the old version of a
function that was edited in another file. Compiled code may call, and take constants from, any file
in its own folder, and no other.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.ccallback import CFunc


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Decorate like `numba.njit`."""
    return lambda function: _cached(njit(**options)(function), function.__module__)


def callback(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Decorate like `numba.cfunc`."""

    def decorate(function: Callable[..., Any]) -> Any:
        result = CFunc(function, (signature.args, signature.return_type), {}, {})
        _cached(result, function.__module__).compile()
        return result

    return decorate


@cache
def fingerprint(module: str) -> str:
    """Hash a module's source together with that of its siblings, which it may call."""
    spec = find_spec(module)
    assert spec and spec.origin
    folder = Path(spec.origin).parent
    source = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(source).hexdigest()


def _cached(function: Any, module: str) -> Any:
    function.enable_caching()
    # numba has no public way to widen the stamp that it keeps beside the code.
    index = function._cache._cache_file
    index._source_stamp = index._source_stamp, fingerprint(module)
    return function
