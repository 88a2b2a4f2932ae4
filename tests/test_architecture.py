import ast
import re
from pathlib import Path

import bayesot as bo

ROOT = Path(__file__).parent.parent


def test_imports_run_one_way():
    rows = re.findall(r"^\| (\d+) \| (.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    layer = {name: int(n) for n, names in rows for name in re.findall(r"`(\w+)`", names)}
    upward = set()
    for path in (ROOT / "bayesot").rglob("*.py"):
        own = path.relative_to(ROOT / "bayesot").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and own in layer:
                for name in node.names:
                    package, other, *_ = f"{node.module}.{name.name}".split(".")
                    if package == "bayesot" and layer.get(other, 99) < layer[own]:
                        upward.add((own, other))
        assert own in layer or own.startswith("__")
    assert upward == {("tableaux", "checks"), ("tableaux", "formats")}


def test_every_public_name_loads_and_is_documented():
    page = (ROOT / "docs/interface.md").read_text("utf-8")
    assert [name for name in bo.__all__ if f"`{name}" not in page] == []
    assert all(getattr(bo, name).__doc__ for name in bo.__all__)
