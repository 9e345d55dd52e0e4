"""Whatever is typed as a site, a figure or a post gives a result or our own error, and soon.

The runs are seeded and quick. For a long one:

    FUZZ_EXAMPLES=20000 scripts/test tests/test_fuzz.py
"""

import ast
import math
import os
import signal
from contextlib import contextmanager, suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from claimlab import Circuit
from pytest_claims.errors import ClaimsError
from pytest_claims.gate.decide import marks_without_a_record
from pytest_claims.gate.scaffold import scaffold
from pytest_claims.posts.normalise import tidy
from pytest_claims.posts.numbers import numbers_in
from pytest_claims.posts.source_map import Traced
from tests.helpers.formats import PIECES, POSTS
from tests.helpers.posts import notebook, post_of

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "100")),
    suppress_health_check=list(HealthCheck),
)

SITES = """
0 1 9 12 999999999 99999999999 . h l a L H m mlp resid * < > <q> <k> <v> <pattern> -> input logits
@ END end S2 -1 +1 - + , [ ] [*] # #abc ٣ ² ß İ 9.6 m8 m8.17 resid6
"""
FIGURES = r"""
0 1 7 10 95 100 2024 0.70 .5 1,000 999 1e3 e E e-3 e+999 e-999
× x · * 10 ⁻ ⁺ ³ ⁹⁹⁹ ^ ^{-3} % pp k M B
million percent - − – — + ± +/- ~ ≈ . , ; : / ( ) [ ] | = < $ of
out to from and between CI 95% head
layer Table GPT lr α ٣ ５ ½ ² \% \pm \times
"""
MORE_MARKUP = r"""
<figure> </figure> <caption> <del> </del> <blockquote> <h2> colspan=2 rowspan=3 > <td rowspan=2>
{% %} {{ }} include raw ::: ---- ~~ ]: \multirow{2}{*}{ \multirow{-2}{*}{ \multicolumn{2}{c}{ \num{
\newcommand{\a} \newcommand{\b}[1]{#1} \b \let \csname \endcsname \caption{ \hline \sisetup{ \sout{
round-mode=places 2.31(4) \begin{tikzpicture} node \begin{equation} \end{equation} \iffalse \fi _
\title{ \xspace \import import from => .map( data: [1,2.5] title=" \u{1F600} \ud800 &#0; &#xD800;
Table 1: (%) 3.1 95% CI ± 1e-3 0,7 of
"""


def made_of(pieces, size):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=size).map("".join)


markup = made_of([*PIECES, *MORE_MARKUP.split(), *["\n", " "] * 10], 30)


@st.composite
def damaged(draw, text):
    """A sound post, with a few stretches cut out or replaced by stray markup."""
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        stray = draw(made_of([*PIECES, *MORE_MARKUP.split()], 3))
        text = text[:start] + stray + text[start + draw(st.integers(0, 30)) :]
    return text


@contextmanager
def no_crash_or_hang():
    """An example takes milliseconds, so one that computes for 20 seconds has hung."""

    def give_up(*_):
        raise TimeoutError

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, 20)
    try:
        with suppress(ClaimsError):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a POSIX timer")
sites = made_of([*SITES.split(), " "], 10)
figures = made_of([*FIGURES.split(), *[" "] * 20], 14)


@fuzz
@given(sites, sites)
def test_sites_read_back_as_they_print(text, other):
    with no_crash_or_hang():
        circuit = Circuit(text)
        assert Circuit(str(circuit)) == circuit
        assert circuit in circuit | other
        assert len(circuit - other) <= len(circuit)
        assert Circuit.paths(text, other).has_edges


@fuzz
@given(figures)
def test_a_figure_has_a_finite_value_or_says_why_not(text):
    with no_crash_or_hang():
        tidied = tidy(Traced.of(text))
        for number in numbers_in(tidied):
            assert tidied.text[number.start : number.end] == number.text
            assert number.ambiguity or (math.isfinite(number.value) and 0 < number.step < math.inf)


@fuzz
@given(
    figures,
    made_of(
        [*FIGURES.split(), " ", *["{a}", "{b}", "{c:text}", "{d:list}", "{...}", "{{", "}}", "::"]],
        8,
    ),
)
def test_any_sentence_binds_or_is_refused(text, sentence):
    with no_crash_or_hang():
        post = post_of(f"{text}\n\n| a | b |\n|-|-|\n| {text} | - |")
        with suppress(ClaimsError):
            post.rows(sentence)
        post.captured(post.bind(sentence)[0])


@pytest.mark.parametrize("suffix", POSTS)
@fuzz
@given(data=st.data())
def test_a_post_is_read_listed_and_given_a_first_claims_file(suffix, data):
    text = data.draw(markup | damaged(POSTS[suffix]))
    if suffix == ".ipynb" and data.draw(st.booleans()):
        text = notebook(text)
    with no_crash_or_hang():
        post = post_of(text, suffix)
        for block in post.document.blocks:
            assert len(block.traced.origins) == len(block.text)
            assert all(0 <= origin < len(text) for origin in block.traced.origins)
        marks_without_a_record(post)
        ast.parse(scaffold(post, "post")[0])
        post.bind("{a:text} 0.70 {...}", source=True)
