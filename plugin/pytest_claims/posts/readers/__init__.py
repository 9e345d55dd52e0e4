"""Read a post of any format into a `Document`.

Each module has `read(text, builder)`, which tells a `Builder` what a reader of the post would see.
"""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path, PurePosixPath

from pytest_claims.errors import ClaimsError
from pytest_claims.posts.document import Document
from pytest_claims.posts.readers.builder import MAX_DEPTH, Builder
from pytest_claims.posts.readers.files import MAX_BYTES, with_newlines

READERS = {
    "markdown": ".md .markdown .mdown .qmd .rmd",
    "mdx": ".mdx",
    "html": ".html .htm .xhtml",
    "latex": ".tex .latex .ltx",
    "jsx": ".jsx .tsx .js .ts .mjs",
    "notebook": ".ipynb",
}
MAX_NOTEBOOK_BYTES = 64_000_000


def read(post: str, root: Path, texts: Mapping[str, str]) -> Document:
    """Read the post at this path from the root. A suffix that no reader claims is plain text.

    `texts` are read in place of the files of those names.
    """
    suffix = PurePosixPath(post).suffix.lower()
    reader = next((name for name in READERS if suffix in READERS[name].split()), "plain")
    builder = Builder(root, texts)
    if reader == "notebook":  # Mostly pictures, which nobody reads.
        text = builder.open(post, MAX_NOTEBOOK_BYTES)
    else:
        text = with_newlines(builder.open(post, MAX_BYTES))
        builder.document.code.append(text)
    try:
        import_module(f"{__name__}.{reader}").read(text, builder)
    except RecursionError:
        raise ClaimsError(
            f"{post} nests its markup more than {MAX_DEPTH} deep: look for something left open"
        ) from None
    return builder.finish()
