"""Every link of the manual leads to a file and a heading, and every page can be reached."""

import re

import pytest

from tests.helpers import manual

DOCS = manual.ROOT / "docs"
PAGES = [
    *manual.ROOT.glob("*.md"),
    *sorted(DOCS.rglob("*.md")),
    manual.ROOT / "benchmarks/results/README.md",
]


def prose(page):
    return manual.FENCE.sub("", page.read_text(encoding="utf-8"))


def links(page):
    """Each link within the repository, as a file and an anchor that may be empty."""
    text = re.sub(r"`.*?`", "", prose(page))
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text)
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(manual.ROOT)))
def test_links_lead_somewhere(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    listed = {file for file, _ in links(index)}
    assert set(DOCS.rglob("*.md")) - listed == {index}


def test_pages_that_the_code_names_exist():
    named = {
        name
        for folder in ("plugin", "fixtures", "benchmarks")
        for file in (manual.ROOT / folder).rglob("*.py")
        for name in re.findall(r"docs/[\w/-]+\.md", file.read_text(encoding="utf-8"))
    }
    assert named
    assert not [name for name in named if not (manual.ROOT / name).exists()]
