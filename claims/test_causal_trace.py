"""Facts are recalled in early MLPs at the subject: Meng et al. 2022 (arXiv 2202.05262).

The paper traces GPT-2 XL, on facts that it knows. This is the smallest GPT-2, on facts of our own.
It hardly knows them, and 37 are too few to tell where it keeps them.
"""

import pytest

from claimlab import Circuit, Experiment, Prompts
from pytest_claims import claim

pytestmark = pytest.mark.models("gpt2")

CITIES = {
    "Paris": ["Eiffel Tower", "Louvre Museum", "Arc de Triomphe", "Notre Dame Cathedral"],
    "London": ["Big Ben clock", "Buckingham Palace", "British Museum", "Westminster Abbey"],
    "Rome": ["Colosseum", "Trevi Fountain", "Sistine Chapel"],
    "Berlin": ["Brandenburg Gate", "Reichstag"],
    "Moscow": ["Kremlin", "Bolshoi Theatre", "Red Square"],
    "Beijing": ["Forbidden City", "Tiananmen Square"],
    "Athens": ["Acropolis", "Parthenon"],
    "Istanbul": ["Hagia Sophia", "Taksim Square"],
    "Jerusalem": ["Western Wall", "Dome of the Rock"],
    "Tokyo": ["Shibuya Crossing", "Shinjuku Station"],
    "Chicago": ["Willis Tower", "Wrigley Field"],
    "Seattle": ["Space Needle", "Pike Place Market"],
    "Boston": ["Fenway Park"],
    "Toronto": ["CN Tower"],
    "Barcelona": ["Sagrada Familia", "Camp Nou"],
    "Dubai": ["Burj Khalifa"],
    "Cairo": ["Tahrir Square"],
    "Philadelphia": ["Liberty Bell"],
}
PLACES = {place: city for city, places in CITIES.items() for place in places}
FACTS = Prompts(
    [f"The {place} can be found in the city of" for place in PLACES],
    [f" {city}" for city in PLACES.values()],
    positions={"SUBJECT": list(PLACES)},
)
EARLY, LATE = "m0 m1 m2 m3", "m8 m9 m10 m11"


@pytest.fixture
def noised(model):
    # As in the paper, about three times the standard deviation of the token embeddings.
    return Experiment(model, FACTS).noise("resid0@SUBJECT*", sd=0.4)


@claim("Noise on the subject takes away over half of the fact's probability")
def test_noise_hides_the_fact(noised):
    assert noised.prob < noised.experiment.clean.prob / 2


@claim(
    "Restoring the early MLPs at the subject's last token more than doubles it again",
    known="inconclusive",
)
def test_early_mlps_restore(noised):
    noised.sweep(
        EARLY + " m4 m5 m6 m7 " + LATE,
        positions=["SUBJECT", "END"],
        intervention="restore",
        metric="prob",
    )
    restored = noised.restore(Circuit(EARLY, at="SUBJECT"))
    assert restored.prob > 2 * noised.prob


@claim(
    "They restore more than late MLPs at the subject, or early MLPs at the last token",
    known="inconclusive",
)
@pytest.mark.parametrize(
    "other", [Circuit(LATE, at="SUBJECT"), Circuit(EARLY, at="END")], ids=["late", "last"]
)
def test_nowhere_else(noised, other):
    restored, elsewhere = noised.restore(Circuit(EARLY, at="SUBJECT")), noised.restore(other)
    assert restored.prob > elsewhere.prob
