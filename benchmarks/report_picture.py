"""Takes the README's picture from a report: its top, and a few of its claims.

python -m benchmarks.report_picture reports/baseline docs/report.png
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

CLAIMS = ["the logit difference falls to", "moves from S2 to END"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]

KEEP_ONLY = """words => {
    const cards = words.map(some =>
        [...document.querySelectorAll("article")].find(card =>
            card.querySelector("h3").textContent.includes(some)));
    const posts = document.querySelector("#posts");
    document.querySelector("main").replaceChildren(posts, ...cards);
    for (const part of [...document.querySelectorAll("nav, footer")]) part.remove();
    document.body.style.paddingBlock = "1.5rem .5rem";
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1020, "height": 600})
        page.goto((args.folder / "claims.html").resolve().as_uri())
        page.evaluate(KEEP_ONLY, CLAIMS)
        page.screenshot(path=args.picture, full_page=True)


if __name__ == "__main__":
    main()
