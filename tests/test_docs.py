"""Whatever the manual points to must exist."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "scf_editor"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FOLDERS = ("scf_editor", "benchmarks", "tests", "resources", "docs", ".ci")
# A placeholder, the scorer and the baseline that come with the benchmarks' data, and EdgeConnect's and LaMa's scripts.
ELSEWHERE = re.compile(r"NAME|^tools/|^score\.py|^test\.py|^bin/")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ +(.*)", prose(page), re.M)
    slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{slug}-{slugs[:i].count(slug)}" if slug in slugs[:i] else slug for i, slug in enumerate(slugs)}


@cache
def sources():
    return [*ROOT.glob("*.py"), *(path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py*"))]


def files_named(name):
    """A name without a folder may be that of any source file."""
    if "/" not in name:
        return [path for path in sources() if path.name == name]
    return [base / name for base in (ROOT, PACKAGE) if (base / name).exists()]


def defines(path, names):
    """Whether a module has the first name, that has the second, and so on."""
    body = ast.parse(path.read_text("utf-8")).body
    for name in names:
        found = [node for node in body if name in names_bound_by(node)]
        if not found:
            return False
        body = getattr(found[0], "body", [])
    return True


def names_bound_by(node):
    if isinstance(node, ast.ImportFrom):
        return [alias.asname for alias in node.names]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = getattr(node, "targets", None) or [node.target]
        return [part.id for target in targets for part in ast.walk(target) if isinstance(part, ast.Name)]
    return [getattr(node, "name", None)]


def is_importable(names):
    path = PACKAGE
    while names and (path / names[0]).is_dir():
        path, names = path / names[0], names[1:]
    if not names:
        return True
    if (module := path / f"{names[0]}.py").exists():
        return defines(module, names[1:2])
    return any(re.search(rf"\b{names[0]}\b", exports.read_text("utf-8")) for exports in path.glob("__init__.py*"))


@each_page
def test_links_lead_to_files_and_headings(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


@each_page
def test_source_files_and_their_definitions_exist(page):
    named = re.findall(r"(?<![\w/.:-])([\w/]+\.pyi?)\b(?:::([\w.]+\w))?", page.read_text("utf-8"))
    assert not [
        (name, inner)
        for name, inner in named
        if not ELSEWHERE.search(name)
        and not any(defines(path, inner.split(".") if inner else []) for path in files_named(name))
    ]


@each_page
def test_other_paths_in_the_repository_exist(page):
    folders = "|".join(map(re.escape, FOLDERS))
    paths = re.findall(rf"`((?:{folders})/[\w/.]*)`", prose(page))
    assert not [path for path in paths if not ELSEWHERE.search(path) and not (ROOT / path).exists()]


@each_page
def test_dotted_names_exist(page):
    text = page.read_text("utf-8")
    dotted = re.findall(r"(?<![\w.])(?:scf_editor|scf)((?:\.\w+)+)", text)
    for module, imported in re.findall(r"from scf_editor([\w.]*) import ([\w, ]+)", text):
        dotted += [f"{module}.{name.strip()}" for name in imported.split(",")]
    assert not [name for name in dotted if not is_importable(name.split(".")[1:])]
