"""The record before anything has run: every case of each collected file, as not run."""

import inspect
import platform
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import cast

import pytest
from msgspec import Struct

from pytest_claims import ledger
from pytest_claims.declare import Claim, Waive, claim_of, declared_in, marks_of
from pytest_claims.errors import ClaimsError
from pytest_claims.hookspecs import Subject
from pytest_claims.record.inputs import relative
from pytest_claims.record.schema import FORMAT, Case, Environment, Known, Record, Waiver
from pytest_claims.running import asserts
from pytest_claims.running.files import claims_files
from pytest_claims.running.helpers import Helpers, topic
from pytest_claims.running.inputs import InputTracker, Used
from pytest_claims.running.redact import Redactor
from pytest_claims.running.state import RunState

DESELECTED = "not selected on the command line"
UNREACHED = "the run stopped before it"


class Plan(Struct):
    record: Record
    selected: dict[str, str]
    """The id of each selected case, by pytest's node id."""
    to_measure: list[str]
    """The ids of those that no option, such as `--model`, leaves out."""
    inputs: Used


class Result(Struct):
    """What running one case adds to the plan."""

    case: Case
    samples: dict[str, list[str]]
    inputs: Used


def case_id(item: pytest.Item) -> str:
    """As the node id, but always from the root, and with no `@group` that xdist may add."""
    inside = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    return "::".join([relative(item.path, item.config.rootpath), *inside, item.name])


class Collection:
    """The claims of every imported test file, those that the command line dropped included."""

    def __init__(self, session: pytest.Session, state: RunState) -> None:
        self.config = session.config
        self.root = session.config.rootpath
        self._session = session
        self._state = state
        self._helpers = Helpers(self.config)
        self._modules = {m.path: m for m in sorted(state.modules, key=lambda m: m.path)}
        # Two node ids in one file collect it twice; the selected items are the ones that run.
        found = [item for module in self._modules.values() for item in self._items(module)]
        items = {case_id(item): item for item in [*found, *session.items]}
        self.claims = {
            item: _the_claim(item, self.root) for item in items.values() if marks_of(item)
        }
        self.subjects: dict[pytest.Item, Subject] = {
            item: self.config.hook.pytest_claims_subject(item=item) or Subject(models=())
            for item in self.claims
        }
        named = {item.path.parent / name for item, c in self.claims.items() for name in c.data}
        self.data = {path for path in named if path.exists()}
        self._require_tests()
        self._require_no_bare_marks(items.values())
        self._require_known_models()

    def _items(self, collector: pytest.Collector) -> Iterator[pytest.Item]:
        if collector not in self._state.children:  # a class that a node id passed over
            collector.ihook.pytest_make_collect_report(collector=collector)
        for node in self._state.children.get(collector, ()):
            if isinstance(node, pytest.Item):
                yield node
            else:
                yield from self._items(node)

    def _require_tests(self) -> None:
        placed = {(item.path, claim.line) for item, claim in self.claims.items()}
        reached = set(map(id, self.claims.values()))
        broken = {node.path for node in self._state.uncollected}
        for path, module in self._modules.items():
            for made in declared_in(module.obj):
                lost = id(made) not in reached and (path, made.line) not in placed
                if isinstance(made, Claim) and lost and path not in broken:
                    raise ClaimsError(
                        f"{relative(path, self.root)}:{made.line}: this claim is on no test, so "
                        "it would never be checked. Put @claim(...) on a function whose name "
                        "starts with test_ and that no later function of the same name replaces."
                    )

    def _require_no_bare_marks(self, items: Iterable[pytest.Item]) -> None:
        """Beside real claims, such a mark is a slip unless the project registered it as its own."""
        lines = self.config.getini("markers")
        if sum(line.partition(":")[0].partition("(")[0].strip() == "claim" for line in lines) < 2:
            for item in items:
                if item not in self.claims and item.get_closest_marker("claim"):
                    _the_claim(item, self.root)

    def _names(self, item: pytest.Item) -> tuple[str, ...]:
        """What a key of `known` may call this case: by a model, or by its row of a table."""
        subject = self.subjects[item]
        if not self.claims[item].each_row:
            return (*subject.models, *subject.aliases)
        from pytest_claims.running import posts

        return (*subject.models, *subject.aliases, posts.row_label(item, self.claims[item]))

    def _require_known_models(self) -> None:
        """Refuse a key of `known` that a claim with a fixed list of models does not have."""
        names: dict[int, set[str]] = {}
        for item, claim in self.claims.items():
            marked = (map(str, mark.args) for mark in item.iter_markers("models"))
            names.setdefault(id(claim), set()).update(self._names(item), *marked)
        for item, claim in self.claims.items():
            have = names[id(claim)]
            # A table that cannot be found is that case's own error, and has no rows to name.
            fixed = (item.get_closest_marker("models") or not have) and "" not in have
            if isinstance(claim.known, Mapping) and fixed and not have.issuperset(claim.known):
                model = min(set(claim.known) - have)
                raise ClaimsError(
                    f"{relative(item.path, self.root)}:{claim.line}: known= names {model!r}, "
                    f"but the claim is about {', '.join(sorted(have)) or 'no model'}"
                )

    def cases(self, redactor: Redactor) -> dict[pytest.Item, Case]:
        selected = set(self._session.items)
        cases = {item: redactor.all_of(self._case(item, item in selected)) for item in self.claims}
        seen: Counter[str] = Counter()
        positions: Counter[str] = Counter()
        for case in cases.values():
            case.position = positions[case.function]
            positions[case.function] += 1
            seen[case.id] += 1
            if seen[case.id] > 1:  # ids that differed only in a path that has been scrubbed
                case.id = f"{case.id[:-1]}#{seen[case.id]}]"
        return cases

    def _case(self, item: pytest.Item, selected: bool) -> Case:
        claim, subject = self.claims[item], self.subjects[item]
        level = self.config.getoption("claims_level")
        raised = [f"--claims-level={level}"] if level != ledger.DEFAULT_LEVEL else []
        code, where = _source(item, claim, self.root)
        case = Case(
            id=case_id(item),
            sentence=claim.sentence,
            verdict="not run",
            known=_known(claim, self._names(item), where),
            checks=[],
            message=(subject.left_out or UNREACHED) if selected else DESELECTED,
            left_out=True,
            where=where,
            models=list(subject.models),
            aliases=list(subject.aliases),
            command=shlex.join(["pytest", case_id(item), *subject.options, *raised]),
            code=code,
            helpers=self._helpers.of(cast(pytest.Function, item)),
            topic=topic(cast(pytest.Function, item)),
        )
        if claim.post is not None:
            from pytest_claims.running import posts

            case.binding = posts.binding(item, claim)
        return case

    def plan(
        self, cases: dict[pytest.Item, Case], inputs: InputTracker, redactor: Redactor
    ) -> Plan:
        broken = {node.path for node in self._state.uncollected}
        record = Record(
            format=FORMAT,
            environment=_environment(self.config),
            level=self.config.getoption("claims_level"),
            claims=list(cases.values()),
            waivers=[redactor.all_of(waiver) for waiver in self._waivers()],
            collected=sorted(relative(path, self.root) for path in self._modules.keys() - broken),
            uncollected=sorted(relative(path, self.root) for path in broken),
            unchecked=sorted(claims_files(broken, self.root)),
            scope=self._scope(),
        )
        selected = [item for item in self._session.items if item in cases]
        return Plan(
            record,
            selected={item.nodeid: cases[item].id for item in selected},
            to_measure=[cases[item].id for item in selected if not self.subjects[item].left_out],
            inputs=self._inputs(inputs, cases),
        )

    def _waivers(self) -> Iterator[Waiver]:
        for path, module in self._modules.items():
            for made in declared_in(module.obj):
                if isinstance(made, Waive):
                    from pytest_claims.running import posts

                    waiver = Waiver(
                        sentence=made.sentence,
                        post=relative(path.parent / made.post, self.root),
                        reason=made.reason,
                        where=f"{relative(path, self.root)}:{made.line}",
                        source=made.source,
                        rows=list(made.rows),
                        models=list(made.models),
                    )
                    waiver.contexts = posts.waived_text(module, made, waiver)
                    yield waiver

    def _inputs(self, inputs: InputTracker, cases: dict[pytest.Item, Case]) -> Used:
        files = {item.path for item in self.claims}
        files |= {path for path, module in self._modules.items() if declared_in(module.obj)}
        asserts.parse_afresh(files)
        data = {
            cases[item].id: list(self.data.intersection(item.path.parent / n for n in claim.data))
            for item, claim in self.claims.items()
        }
        return inputs.at_collection(files, data)

    def _scope(self) -> list[str]:
        narrowing = ("ignore", "ignore_glob", "lf", "pyargs")
        if any(self.config.getoption(option, None) for option in narrowing):
            return []
        start = self.config.invocation_params.dir
        whole = (argument for argument in self.config.args if "::" not in argument)
        return sorted({relative(start / argument, self.root) for argument in whole})


def _the_claim(item: pytest.Item, root: Path) -> Claim:
    claim, marks = claim_of(item), marks_of(item)
    place = f"{relative(item.path, root)}:{(item.location[1] or 0) + 1}"
    if claim is None or not isinstance(item, pytest.Function):
        raise ClaimsError(
            f'{place}: write @claim("...") on a test function, with `from pytest_claims import '
            "claim`, in place of pytest.mark.claim"
        )
    if any(mark.args[:1] != (claim,) for mark in marks):
        raise ClaimsError(f"{place}: {item.name} has {len(marks)} claims: give each its own test")
    return claim


def _known(claim: Claim, names: tuple[str, ...], where: str) -> Known | None:
    if not isinstance(claim.known, Mapping):
        return cast(Known | None, claim.known)
    ends = {claim.known.get(name) for name in names} - {None}
    if len(ends) > 1:
        raise ClaimsError(f"{where}: known= gives one test two endings: name only the one it has")
    return cast(Known, ends.pop()) if ends else None


def _source(item: pytest.Item, claim: Claim, root: Path) -> tuple[str, str]:
    """The test's code, and its `file:line`."""
    function = inspect.unwrap(cast(pytest.Function, item).function)
    try:
        lines, line = inspect.getsourcelines(function)
        file = inspect.getfile(function)
    except (OSError, TypeError):
        lines, line, file = [], claim.line, str(item.path)
    return textwrap.dedent("".join(lines)), f"{relative(file, root)}:{line}"


def _environment(config: pytest.Config) -> Environment:
    names = {"pytest-claims", "pytest", "numpy", "scipy"}
    names.update(*config.hook.pytest_claims_packages())
    return Environment(
        packages={
            name: found.version
            for name in sorted(names)
            if (found := next(iter(metadata.distributions(name=name)), None))
        },
        python=platform.python_version(),
        platform=f"{platform.system()} {platform.machine()}",
    )
