"""`pytest-claims gate`: exit 0 only if each post may be published."""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pytest_claims.gate.decide import decide
from pytest_claims.gate.decision import Decision, Refusal
from pytest_claims.gate.project import add_report_option, open_record


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("posts", nargs="+", type=Path, metavar="POST")
    add_report_option(parser)
    parser.add_argument(
        "--allow-unchecked", action="store_true", help="let figures that no claim checks through"
    )


def run(args: Namespace) -> int:
    closed = False
    for post in args.posts:
        record, name, root = open_record(post, args.report)
        decision = decide(name, record, root, args.allow_unchecked)
        print("\n".join(_lines(decision)))
        if os.environ.get("GITHUB_ACTIONS") == "true":
            for refusal in decision.refusals:
                print(_annotation(refusal, root))
        closed |= not decision.open
    return int(closed)


def _lines(decision: Decision) -> Iterator[str]:
    for refusal in decision.refusals:
        yield f"{refusal.where}: {refusal.problem}"
        yield from (f"    {line}" for line in _body(refusal))
        yield ""
    for waiver in decision.waivers:
        only = ", ".join([*waiver.rows, *waiver.models])
        yield (
            f'{waiver.where}: waived "{" ".join(waiver.sentence.split())}"'
            + f" for {only}" * bool(only)
        )
        yield f"    reason: {' '.join(waiver.reason.split())}"
        if waiver in decision.idle_waivers:
            yield "    it excuses nothing in the post as it is now"
        yield ""
    counts = Counter(figure.status for figure in decision.figures if figure.status != "plain")
    figures = ", ".join(f"{count} {status}" for status, count in sorted(counts.items())) or "none"
    reasons = len(decision.refusals)
    state = "open" if decision.open else f"closed, for {reasons} reason{'s' * (reasons > 1)}"
    yield f"{decision.post}: the gate is {state} (figures: {figures})"


def _body(refusal: Refusal) -> list[str]:
    lines = [f'"{refusal.sentence}"'] * bool(refusal.sentence) + list(refusal.details)
    return lines + [f"claim: {refusal.case}"] * bool(refusal.case) + [f"next: {refusal.remedy}"]


def _annotation(refusal: Refusal, root: Path) -> str:
    """The workflow command that makes GitHub show a refusal on its line."""
    file, _, line = refusal.where.rpartition(":")
    if not line.isdigit():
        file, line = refusal.where, "1"
    path = Path(os.path.relpath(root / file, os.environ.get("GITHUB_WORKSPACE", "."))).as_posix()
    path = _escaped(path).replace(":", "%3A").replace(",", "%2C")
    message = _escaped("\n".join([refusal.problem, *_body(refusal)]))
    return f"::error file={path},line={line},title=pytest-claims::{message}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
