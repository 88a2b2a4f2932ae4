"""Keys that retire compiled code when its source changes."""

import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path


@cache
def fingerprint(module: str) -> str:
    """Hash a module's source together with that of its siblings, which it may call."""
    spec = find_spec(module)
    assert spec and spec.origin
    folder = Path(spec.origin).parent
    source = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(source).hexdigest()
