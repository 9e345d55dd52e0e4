"""`pytest-claims gate`: exit 0 only if each post may be published."""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pytest_claims.commands.output import say
from pytest_claims.errors import ClaimsError
from pytest_claims.gate.decide import Gate
from pytest_claims.gate.decision import Decision, Refusal
from pytest_claims.gate.project import Project, add_report_option, open_project, posts_in
from pytest_claims.masking import inert, masked, secrets
from pytest_claims.record.schema import file_and_line
from pytest_claims.views.formatting import counted, measured_on


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "posts",
        nargs="*",
        type=Path,
        metavar="POST",
        help="a post, or a folder of posts (default: each post that the record has claims about)",
    )
    add_report_option(parser)
    parser.add_argument(
        "--allow-unchecked", action="store_true", help="let figures that no claim checks through"
    )


def run(args: Namespace) -> int:
    gates: dict[tuple[Path, Path], Gate] = {}
    decided: dict[Path, tuple[Decision | ClaimsError, Project]] = {}
    parts: set[Path] = set()
    for post in posts_in(args.posts, args.report):
        project = open_project(post, args.report)
        gate = gates.setdefault(
            (project.report, project.root), Gate(project.record, project.root, project.unfinished)
        )
        try:
            decision = gate.decide(project.post, args.allow_unchecked)
        except ClaimsError as error:
            decided[post.resolve()] = error, project
        else:
            decided[post.resolve()] = decision, project
            parts |= {(project.root / s.name).resolve() for s in decision.document.sources[1:]}
    closed = False
    for path, (outcome, project) in decided.items():
        # A file that another post includes has been judged there.
        if path in parts and (isinstance(outcome, ClaimsError) or not outcome.cases):
            continue
        if isinstance(outcome, ClaimsError):
            raise outcome
        say(*_lines(outcome))
        if os.environ.get("GITHUB_ACTIONS") == "true":
            for refusal in outcome.refusals:
                print(_annotation(refusal, project.root))
        closed |= not outcome.open
    return int(closed)


def _lines(decision: Decision) -> Iterator[str]:
    for refusal in decision.refusals:
        yield f"{refusal.where}: {refusal.problem}"
        yield from (f"    {line}" for line in _body(refusal))
        yield ""
    for waiver in decision.waivers:
        line = f'{waiver.where}: waived "{" ".join(waiver.sentence.split())}"'
        only = ", ".join([*waiver.rows, *waiver.models])
        yield f"{line} for {only}" if only else line
        yield f"    reason: {' '.join(waiver.reason.split())}"
        if waiver in decision.idle_waivers:
            yield "    it excuses nothing in the post as it is now"
        yield ""
    yield _last_line(decision)


def _last_line(decision: Decision) -> str:
    counts = Counter(figure.status for figure in decision.figures if figure.status != "plain")
    figures = ", ".join(f"{count} {status}" for status, count in sorted(counts.items())) or "none"
    state = "open" if decision.open else f"closed, for {counted(len(decision.refusals), 'reason')}"
    parts = [f"{decision.post}: the gate is {state} (figures: {figures})"]
    if conditions := measured_on(decision.cases):
        parts.append(f"measured on {conditions}")
    if kept := sum(case.kept for case in decision.cases):
        parts.append(f"{counted(kept, 'result')} kept from earlier runs")
    if names := decision.unreached:
        more = f" and {len(names) - 20} more" if len(names) > 20 else ""
        parts.append(f"could not reach, and so did not check: {', '.join(names[:20])}{more}")
    return "; ".join(parts)


def _body(refusal: Refusal) -> list[str]:
    lines = [f'"{refusal.sentence}"'] if refusal.sentence else []
    lines += refusal.details
    if refusal.case:
        lines.append(f"claim: {refusal.case}")
    return [*lines, f"next: {refusal.remedy}"]


def _annotation(refusal: Refusal, root: Path) -> str:
    """The workflow command that makes GitHub show a refusal on its line."""
    file, line = file_and_line(refusal.where)
    path = Path(os.path.relpath(root / file, os.environ.get("GITHUB_WORKSPACE", "."))).as_posix()
    path = _escaped(path).replace(":", "%3A").replace(",", "%2C")
    message = "%0A".join(map(_escaped, [refusal.problem, *_body(refusal)]))
    return f"::error file={path},line={line or 1},title=pytest-claims::{message}"


def _escaped(text: str) -> str:
    return inert(secrets().sub(masked, text)).replace("%", "%25")
