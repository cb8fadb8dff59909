"""The package's shape, beyond the layers that import-linter holds."""

import graphlib
from pathlib import Path

import grimp

import tremaux


def test_no_imports_go_in_a_circle():
    graph = grimp.build_graph("tremaux", cache_dir=None)
    imports = {m: graph.find_modules_directly_imported_by(m) - {m} for m in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


def test_a_folder_can_be_taken_in_at_a_glance():
    folders = [init.parent for init in Path(tremaux.__file__).parent.rglob("__init__.py")]
    assert [folder for folder in folders if len(list(folder.glob("*.py"))) > 16] == []
