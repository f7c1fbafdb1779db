"""The import graph behind the blast radius."""

import ast

import grimp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossjudge.nodes.challenge.rules.imports import specifiers_in, statements_in
from crossjudge.nodes.challenge.rules.radius import ImportGraph, blast_radius
from tests.support import ROOT


def reader(files):
    return lambda paths: ((path, files[path]) for path in paths)


def imports(files, importer):
    graph = ImportGraph(list(files), reader(files))
    return sorted(path for path, importers in graph.importers.items() if importer in importers)


def test_it_agrees_with_import_linters_graph_of_this_repository():
    theirs = grimp.build_graph("crossjudge", cache_dir=None)
    paths = (p for top in ("crossjudge", "tests") for p in (ROOT / top).rglob("*.py"))
    files = {path.relative_to(ROOT).as_posix(): path.read_text() for path in paths}
    ours = ImportGraph(list(files), reader(files))
    modules = {ours.name_of(path): path for path in files if path.startswith("crossjudge/")}
    importers = {name: theirs.find_modules_that_directly_import(name) for name in theirs.modules}

    assert {n: set(ours.module(p).dependents) for n, p in modules.items()} == importers
    top = sorted(importers, key=lambda name: (-len(importers[name]), name))[:5]
    assert list(map(ours.name_of, ours.most_depended_on())) == top
    for name in top:
        assert ours.module(modules[name]).reach == len(theirs.find_downstream_modules(name))


LINES = [
    "import a, b.c as d",
    "from . import x",
    "from.import y",
    "from ..p.q import (r,  # import no)\n s as t,\n)",
    "from importlib import \\\n  util",
    "if x: import e; from f import *",
    "x = 'import no'  # import no",
    'y = """\nimport no \\""" "\n"""',
    "z = '''it's\nfrom no import no'''",
    "def g():\n    import h\n    yield from important",
    'w = "a\\\nimport no"',
    "imported = {1: importer}",
]


@given(st.lists(st.sampled_from(LINES), max_size=8), st.sampled_from(["\n", "\r\n"]))
def test_the_scanner_finds_what_pythons_parser_does(lines, ending):
    text = "\n".join(lines).replace("\n", ending)
    nodes = [n for n in ast.walk(ast.parse(text)) if isinstance(n, ast.Import | ast.ImportFrom)]
    expected = [
        (
            "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else None,
            [alias.name for alias in node.names],
        )
        for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset))
    ]
    assert list(statements_in(text)) == expected


@pytest.mark.parametrize(
    ("importer", "text", "expected"),
    [
        (
            "src/shop/a.py",
            "from . import cart, VERSION",
            ["src/shop/__init__.py", "src/shop/cart.py"],
        ),
        ("src/shop/a.py", "print 'old'\nfrom shop.cart import total", ["src/shop/cart.py"]),
        ("src/shop/a.py", "import json, cart, requests.cart", []),
        ("src/shop/pay/a.py", "from ..json import loads", ["src/shop/json.py"]),
        ("tests/test_a.py", "\ufeffimport shop.cart", ["src/shop/cart.py"]),
        ("tools/a.py", "import helper, billing", ["libs/b/billing/__init__.py", "tools/helper.py"]),
        ("a.py", "from tools import helper\nfrom ... import cart", ["tools/helper.py"]),
    ],
)
def test_python_imports_resolve(importer, text, expected):
    paths = ["src/shop/__init__.py", "src/shop/cart.py", "src/shop/json.py", "tools/helper.py"]
    files = dict.fromkeys([*paths, "libs/b/billing/__init__.py"], "") | {importer: text}
    assert imports(files, importer) == expected


def test_only_real_script_imports_are_found():
    text = """
    import a, { b } from './a'; import "./b"; export * from "./c";
    import type {
      T } from "./d";
    const e = require('./e'), f = await import(/* lazy */ `./f`);
    // import "./no"
    /* require("./no") */ const s = "import './no'", t = `\nimport "./no"\n`;
    const tick = /[`'"]/g; Array.from("./no"); import g = require("./g");
    """
    assert specifiers_in(text) == [f"./{letter}" for letter in "abcdefg"]


@pytest.mark.parametrize(
    ("specifier", "expected"),
    [
        ("./cart", "web/src/cart.ts"),
        ("./cart.js", "web/src/cart.ts"),
        ("./view.js", "web/src/view.tsx"),
        ("./parts", "web/src/parts/index.js"),
        ("@/parts/Row.vue?raw", "web/src/parts/Row.vue"),
        ("src/cart", "web/src/cart.ts"),
        ("@acme/ui", "packages/ui/src/index.ts"),
        ("@acme/ui/button", "packages/ui/src/button.tsx"),
        ("react", None),
        ("../../../cart", None),
    ],
)
def test_script_imports_resolve(specifier, expected):
    web = ["cart.ts", "view.tsx", "parts/index.js", "parts/Row.vue"]
    paths = [*(f"web/src/{name}" for name in web), "cart.ts", "node_modules/react/index.js"]
    paths += ["packages/ui/src/index.ts", "packages/ui/src/button.tsx"]
    files = dict.fromkeys(paths, "") | {
        "web/tsconfig.json": '{"extends": "./tsconfig.base", /* loops */ "references": [{}],}',
        "web/tsconfig.base.json": '{"extends": "./tsconfig.json", // ours\n'
        '"compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["src/*"]}}}',
        "packages/ui/package.json": '{"name": "@acme/ui", "main": "dist/index.js"}',
        "web/package.json": "{broken",
        "web/src/app.ts": f'import x from "{specifier}";',
    }
    assert imports(files, "web/src/app.ts") == ([expected] if expected else [])


SHOP = {
    "shop/__init__.py": "",
    "shop/db/__init__.py": "",
    "shop/db/orders.py": "",
    "shop/cart.py": "from shop.db import orders",
    "shop/web.py": "import shop.cart, shop.gone",
    "tests/cart.py": "import shop.cart",
}


@pytest.mark.parametrize(
    ("document", "touched"),
    [
        ("Rewrite cart.py.", ["shop/cart.py"]),
        ("Call shop.db.orders.Order.save()", ["shop/db/orders.py"]),
        ("See db/orders.py:12, then `web`.", ["shop/db/orders.py", "shop/web.py"]),
        ("Move all of db/ away", ["shop/db/"]),
        ("The cart on the web, as cart.md says", []),
    ],
)
def test_a_document_touches_what_it_names(document, touched):
    radius = blast_radius(list(SHOP), reader(SHOP), document=document)
    assert [module.path for module in radius.touched] == touched


def test_a_diff_touches_what_it_changes_or_removes():
    changed = ["shop/gone.py", "shop/db/orders.py", "README.md"]
    files = SHOP | {"shop/huge.py": None, "main.go": ""}
    radius = blast_radius(list(files), reader(files), changed=changed)
    assert [(m.module, m.dependents, m.indirect) for m in radius.touched] == [
        ("shop.db.orders", ("shop.cart",), ("shop.web",)),
        ("shop.gone", ("shop.web",), ()),
    ]
    assert radius.most_depended_on[0].tests == ("tests/cart.py",)
    assert (radius.unread, radius.other_languages) == (("shop/huge.py",), ("Go",))
    assert blast_radius(["main.go"], reader(files)).status == "unavailable"
