"""How well the gate's demands match the results of public papers and posts, and what `init` binds.

    python benchmarks/demands.py FOLDER [--results FILE]

FOLDER holds a checkout of each repository in `demands.json`, as `owner+name`, at the commit given
there. That file has none of their text: a result is the offset of its last digit in its file.
The labels are a model's, made from a listing of each post's numbers that showed none of the gate's
decisions. A result is a number that reports what was measured, by the authors or by others.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from pytest_claims.errors import ClaimsError
from pytest_claims.gate.quoting import quotes
from pytest_claims.posts.post import Post


def demanded(post: Post, until: list | None) -> set[tuple[str, int]]:
    found = set()
    for number in (number for block in post.document.blocks for number in block.numbers):
        source = post.document.source_at(number.origin)
        place = source.name, number.origin - source.base
        if number.must_be_checked:
            found.add(place)
        if list(place) == until:
            break
    return found


def binding(post: Post) -> Counter[str]:
    counts: Counter[str] = Counter()
    for quote in quotes(post):
        counts["claims"] += 1
        try:
            if quote.option == "each_row=True":
                for row, match in post.rows(quote.sentence):
                    post.require_fit(quote.sentence, row, match)
            else:
                post.bind(quote.sentence, source=bool(quote.option))
        except ClaimsError:
            counts["unbound"] += 1
    return counts


def show(name: str, counts: Counter[str]) -> None:
    print(
        f"{name:45} {counts['results']:4} results, "
        f"precision {counts['both'] / counts['demanded']:6.1%}, "
        f"recall {counts['both'] / counts['results']:6.1%}, "
        f"{counts['claims']:3} claims, {counts['unbound']} unbound"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--results", type=Path, help="a JSON file for each post's counts")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    rows = []
    for paper in json.loads(Path(__file__).with_suffix(".json").read_text()):
        repository, held_out = paper["repository"], paper.get("held_out", False)
        post = Post(paper["post"], arguments.folder / repository.replace("/", "+"))
        results = {(file, at) for file, offsets in paper["results"].items() for at in offsets}
        asked = demanded(post, paper.get("labelled_until"))
        counts = binding(post)
        counts.update(results=len(results), demanded=len(asked), both=len(asked & results))
        show(repository, counts)
        rows.append({"repository": repository, "held_out": held_out, **counts})
        if not held_out:
            total += counts
    show("All but the one held out", total)
    if arguments.results:
        arguments.results.write_text(json.dumps(rows, indent=2) + "\n")


if __name__ == "__main__":
    main()
