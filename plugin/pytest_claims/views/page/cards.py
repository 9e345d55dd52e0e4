"""Each claim as a card with a part for each case, and the cards under their post or file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from pytest_claims.record.schema import Case, Check, Helper
from pytest_claims.record.units import unit_of
from pytest_claims.views import formatting
from pytest_claims.views.drawing.curves import Curve, curve
from pytest_claims.views.drawing.rows import Row, every_check, is_a_row, shared_scale
from pytest_claims.views.page import anchors, wording
from pytest_claims.views.view_model import ViewModel

MOST_ROWS = 12
"""How many of a case's comparisons are plotted. Its evidence lists the others."""


@dataclass
class CasePart:
    case: Case
    rows: list[Row]

    @cached_property
    def anchor(self) -> str:
        return anchors.of_case(self.case.id)

    @cached_property
    def sentence(self) -> wording.Sentence:
        return wording.sentence(self.case)

    @cached_property
    def label(self) -> str:
        return wording.label(self.case)

    @cached_property
    def checks(self) -> list[Check]:
        return list(every_check(self.case.checks))

    @property
    def curves(self) -> list[Curve]:
        case = self.case
        series = [check for check in self.checks if check.series][:MOST_ROWS]
        return [curve(check, unit_of(case, check), case.measurements_of(check)) for check in series]

    @property
    def unplotted(self) -> int:
        return len(_worth_a_row(self.case)) - len(self.rows)

    @property
    def telling_rows(self) -> list[Row]:
        """Those that account for the verdict, for a list of many cases."""
        return [row for row in self.rows if row.check.verdict == self.case.verdict][:3]

    @property
    def finding(self) -> str:
        """What ended the case, where no row or counterexample shows it."""
        case = self.case
        if case.search and case.search.counterexample and case.verdict == "refuted":
            shown = case.search.measured or self.rows
            return "" if shown else case.message.partition("\n")[0]
        deciding = formatting.deciding(case)
        if case.verdict == "supported":
            return formatting.evidence(case) if case.known or case.search else ""
        if deciding and deciding.verdict == case.verdict and self.telling_rows:
            return ""
        return case.message

    @property
    def remarks(self) -> list[str]:
        """What a reader must see without unfolding anything."""
        case, found = self.case, []
        for check in case.checks:
            if check.kind == "at_least" and not check.value == check.threshold == check.n:
                needed = round(check.threshold or 0)
                wanted = "all" if needed == check.n else f"at least {needed:,}"
                found.append(
                    f"Claimed: {wanted} of these {check.n:,} comparisons hold. Allowing for their "
                    f"number, that is shown for {check.value or 0:g}."
                )
        if case.verdict == "supported" and any(c.verdict == "refuted" for c in case.checks):
            found.append(
                "A comparison is refuted and the claim still holds: its test asserts the opposite "
                "of that comparison, or accepts another in its place."
            )
        deciding = formatting.deciding(case)
        if deciding and deciding.verdict == case.verdict and deciding.advice:
            found.append(deciding.advice[0].upper() + deciding.advice[1:])
        if case.known and not case.as_known and case.verdict != "supported" and case.ran:
            found.append(f"Its author expected it to be {case.known}.")
        if case.flips:
            found.append(f"Fragile: it is {formatting.flips(case)}.")
        if untested := formatting.untested(case):
            found.append(f"Untested under {'; '.join(untested)}")
        return found + case.notes


@dataclass
class Card:
    parts: list[CasePart]

    @property
    def cases(self) -> list[Case]:
        return [part.case for part in self.parts]

    @cached_property
    def anchor(self) -> str:
        return anchors.anchor(self.parts[0].case.function)

    @cached_property
    def heading(self) -> wording.Sentence:
        return wording.heading(self.cases)

    @cached_property
    def short_labels(self) -> list[str]:
        """For the overview: without a model that all share, or the owner of one."""
        labels = [part.label or part.case.verdict for part in self.parts]
        models = {", ".join(case.models) for case in self.cases}
        if len(models) == 1:
            labels = [label.removesuffix(f" · {min(models)}") for label in labels]
        for model in models:
            labels = [label.replace(model, model.rpartition("/")[2]) for label in labels]
        return [formatting.clip(label, 40) for label in labels]

    @property
    def sources(self) -> list[Helper]:
        """The test, then its helpers."""
        case = next((case for case in self.cases if case.ran), self.cases[0])
        return [Helper(where=case.where, code=case.code), *case.helpers] if case.code else []


@dataclass
class Group:
    """The claims that stand in one post, or else the other claims of one file."""

    post: str
    file: str
    topic: str
    cards: list[Card] = field(default_factory=list)

    @property
    def anchor(self) -> str:
        return anchors.of_claims_in(self.post) if self.post else anchors.anchor(f"file {self.file}")

    @property
    def title(self) -> str:
        return self.topic.partition("\n\n")[0] or self.file

    @property
    def introduction(self) -> list[str]:
        return self.topic.split("\n\n")[1:]


def groups(view_model: ViewModel) -> list[Group]:
    """The posts come first, each with its claims in the order in which it makes them."""
    found: dict[tuple[str, str], Group] = {}
    for claim in view_model.claims:
        first = claim.cases[0]
        post, file = (first.binding.post, "") if first.binding else ("", first.file)
        group = found.setdefault((file, post), Group(post, file, first.topic))
        group.cards.append(card_of(claim.cases))
    for group in found.values():
        lines = [_line(card) for card in group.cards]
        # A sentence with no figure has no line, and stays after the claim that it followed.
        for index, line in enumerate(lines):
            lines[index] = line or (lines[index - 1] if index else 0)
        order = sorted(range(len(lines)), key=lines.__getitem__)
        group.cards = [group.cards[index] for index in order]
    return [found[key] for key in sorted(found)]


def _line(card: Card) -> int:
    captured = (each for case in card.cases if case.binding for each in case.binding.captured)
    return min((each.line for each in captured), default=0)


def card_of(cases: Sequence[Case]) -> Card:
    """The rows of one comparison in the code share an axis, so that its cases can be compared."""
    parts = [CasePart(case, _rows(case)) for case in cases]
    alike = defaultdict(list)
    for row in (row for part in parts for row in part.rows):
        alike[_comparison(row)].append(row)
    scales = {key: shared_scale(rows) for key, rows in alike.items()}
    for part in parts:
        part.rows = [replace(row, shared_scale=scales[_comparison(row)]) for row in part.rows]
    return Card(parts)


def _comparison(row: Row) -> object:
    return row.check.where, row.check.difference is None, row.column


def _worth_a_row(case: Case) -> list[Check]:
    """A trend has a curve, so only the steps that fail it get rows."""
    checks = list(every_check(case.checks))
    steps = {id(part) for check in checks if check.kind == "trend" for part in check.parts}
    return [
        check
        for check in checks
        if is_a_row(check) and not (id(check) in steps and check.verdict == "supported")
    ]


def _rows(case: Case) -> list[Row]:
    wanted = _worth_a_row(case)
    first = sorted(wanted, key=lambda c: (c.verdict != case.verdict, c.verdict == "supported"))
    shown = set(map(id, first[:MOST_ROWS]))
    return [_row(case, check) for check in wanted if id(check) in shown]


def _row(case: Case, check: Check) -> Row:
    used = {use.name for use in check.figures}
    captured = [each for each in case.binding.captured if each.name in used] if case.binding else []
    target = next((each for each in captured if each.value == check.threshold), None)
    return Row(
        check,
        unit_of(case, check),
        printed=target.text if target and not check.difference else "",
        column=wording.column(case, (target or captured[0]).name) if captured else "",
    )
