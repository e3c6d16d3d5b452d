"""What may import what."""

import ast
import re
from pathlib import Path

import pytest

from mo import opset, plugin, toolkit

ROOT = Path(__file__).parents[1]
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()
# In the order in which the page lists them.
LAYERS = re.findall(r"^  (\w+)(?:/|\.py) ", ARCHITECTURE.partition("\nmo/")[2].partition("\nextensions/")[0], re.M)
PUBLIC = {"mo.plugin": plugin, "mo.opset": opset, "mo.toolkit": toolkit}
OLD_PATHS = ("front/common/replacement.py", "utils/model_analysis.py")


def imports(file, *, everywhere):
    """Each module that a file imports, with the name taken from it. Or only those of its top level."""
    package, tree = (
        ["mo", *file.relative_to(ROOT).parts[file.is_relative_to(ROOT / "mo") : -1]],
        ast.parse(file.read_text()),
    )
    for node in ast.walk(tree) if everywhere else tree.body:
        if isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else []
            yield from ((".".join([*start, *filter(None, [node.module])]), alias.name) for alias in node.names)


def test_the_architecture_shows_every_folder_and_module():
    entries = {path.stem for path in (ROOT / "mo").iterdir() if path.suffix == ".py" or (path / "__init__.py").exists()}
    assert entries - {"__init__", "__main__"} == set(LAYERS)
    for folder in (ROOT / "extensions").glob("*/__init__.py"):
        assert f"\n  {folder.parent.name}/" in ARCHITECTURE.partition("\nextensions/")[2]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below(layer):
    below = LAYERS[: LAYERS.index(layer) + 1]
    for file in [*ROOT.glob(f"mo/{layer}/**/*.py"), *ROOT.glob(f"mo/{layer}.py")]:
        # The core has no import from above even for its types.
        for module, name in imports(file, everywhere=LAYERS.index(layer) < LAYERS.index("context")):
            root, target, *_ = [*module.split("."), name]
            assert root != "mo" or target in below or file.as_posix().endswith(OLD_PATHS), f"{file} imports {module}"


@pytest.mark.parametrize("folder", ["load", "front", "middle", "compress", "back", "formats"])
def test_extensions_use_only_what_plugins_can_import(folder):
    for file in ROOT.glob(f"extensions/{folder}/**/*.py"):
        for module, name in imports(file, everywhere=True):
            if module.startswith("mo.extensions"):
                sides = {"load": "back", "front": "back", "back": "load|front"}
                assert not re.match(rf"mo\.extensions\.({sides.get(folder, 'load|front|back')})", module), file
            elif module.partition(".")[0] == "mo" and f"{module}.{name}" not in PUBLIC:
                assert module in PUBLIC and name in PUBLIC[module].__all__, f"{file} imports {module}.{name}"


@pytest.mark.parametrize("module", PUBLIC)
def test_every_public_name_is_documented(module):
    reference = (ROOT / "docs/plugin-reference.md").read_text()
    items = {name: getattr(PUBLIC[module], name) for name in PUBLIC[module].__all__}
    others = [name for name, item in items.items() if getattr(item, "is_abstract", True)]
    assert [name for name in others if f"`{name}`" not in reference] == []
