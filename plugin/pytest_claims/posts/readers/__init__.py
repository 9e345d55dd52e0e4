"""Read a post of any format into a `Document`.

Each module has `read(text, page)`, which tells a `Page` what a reader of the post would see.
"""

from importlib import import_module
from pathlib import Path, PurePosixPath

from pytest_claims.errors import ClaimsError
from pytest_claims.posts.document import Document
from pytest_claims.posts.readers.builder import MAX_BYTES, MAX_DEPTH, Page, with_newlines

READERS = {
    "markdown": ".md .markdown .mdown .qmd .rmd",
    "mdx": ".mdx",
    "html": ".html .htm .xhtml",
    "latex": ".tex .latex .ltx",
    "jsx": ".jsx .tsx .js .ts .mjs",
    "notebook": ".ipynb",
}
MAX_NOTEBOOK_BYTES = 64_000_000


def read(post: str, root: Path) -> Document:
    """Read the post at this path from the root. A suffix that no reader claims is plain text."""
    suffix = PurePosixPath(post).suffix.lower()
    reader = next((name for name in READERS if suffix in READERS[name].split()), "plain")
    page = Page(root)
    if reader == "notebook":  # Mostly pictures, which nobody reads.
        text = page.open(post, MAX_NOTEBOOK_BYTES)
    else:
        text = with_newlines(page.open(post, MAX_BYTES))
        page.document.code.append(text)
    try:
        import_module(f"{__name__}.{reader}").read(text, page)
    except RecursionError:
        raise ClaimsError(
            f"{post} nests its markup more than {MAX_DEPTH} deep: look for something left open"
        ) from None
    return page.finish()
