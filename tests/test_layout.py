import ast

from conftest import ROOT

# A module imports only from its own layer and from those above it.
LAYERS = [
    {"errors", "settings", "compiled", "lazy", "progress_bar"},
    {"text"},
    {"structure"},
    {"pipeline"},
    {"display"},
    {"formats"},
    {"api"},
    {"store"},
    {"retrieval"},
    {"learning"},
    {"view"},
    {"spark"},
    {"cli", "__init__", "__main__"},
]
# `format=` on a string imports its parser when it is called.
LAZY = {("text/inputs.py", "formats")}


def imports():
    for path in (ROOT / "hacseg").rglob("*.py"):
        tree = ast.parse(path.read_text())
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = node.module if isinstance(node, ast.ImportFrom) else node.names[0].name
                yield path.relative_to(ROOT / "hacseg"), module.split("."), node not in tree.body


def layer_of(name):
    return next(index for index, names in enumerate(LAYERS) if name in names)


def test_imports_point_one_way():
    downward = {
        (path.as_posix(), module[1], is_lazy)
        for path, module, is_lazy in imports()
        if module[0] == "hacseg"
        and len(module) > 1
        and layer_of(module[1]) > layer_of(path.parts[0].removesuffix(".py"))
    }
    assert downward == {(*pair, True) for pair in LAZY}


def test_only_the_spark_package_imports_pyspark():
    assert {path.parts[0] for path, module, _ in imports() if module[0] == "pyspark"} == {"spark"}
