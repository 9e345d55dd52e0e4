"""A number as a post prints it: its value, its precision, and whether it looks like a result."""

from dataclasses import dataclass
from decimal import Decimal

from pytest_claims.posts.normalise import LETTER
from pytest_claims.posts.source_map import Traced

RAISED = "[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}"
UNIT = (
    rf" ?%| per ?cent\b|[- ]percentage[- ]points?\b| ?pp\b(?!\. ?\d)| ?p\.p\b"
    rf"|×(?!\.?\d)| ×(?! ?\.?\d)|[xkK](?!{LETTER}|\d)"
)


@dataclass(eq=False, slots=True)
class Printed:
    """One number where it stands. Two that read the same are still two."""

    text: str
    start: int
    end: int
    digits: Traced
    """Without sign, power or unit."""
    sign: str
    unit: str
    """`%`, `pp`, `×`, `k` or nothing, as printed on this number itself."""
    exponent: int
    """The power of ten that it has, from itself or from what stands around it."""
    percent: bool
    """Whether it is a percentage, as the 40 of `40–85%` is."""
    result_like: bool
    key: str
    """Equal for numbers that differ only in typography."""
    ambiguity: str = ""
    """Why it has no value, and how to print it so that it has one."""
    excused_as: str = ""
    """Its kind in the table of non-figures."""

    @property
    def must_be_checked(self) -> bool:
        return self.result_like and not self.excused_as

    @property
    def origin(self) -> int:
        return self.digits.origins[-1]

    @property
    def power(self) -> int:
        """The value is the signed digits times ten to this."""
        return self.exponent - 2 * self.percent

    @property
    def decimals(self) -> int:
        return len(self.digits.text.partition(".")[2])

    @property
    def value(self) -> float | None:
        if self.ambiguity:
            return None
        digits = self.digits.text.replace(",", "").replace(" ", "")
        return float(Decimal(f"{self.sign}{digits}e{self.power}"))

    @property
    def size(self) -> float:
        """The digits alone."""
        if self.ambiguity:
            return 0.0
        return float(self.digits.text.replace(",", "").replace(" ", ""))

    @property
    def signed_size(self) -> float:
        return -self.size if self.sign == "-" else self.size

    @property
    def step(self) -> float:
        return float(f"1e{self.power - self.decimals}")


def sign_of(mark: str) -> str:
    return mark and ("+" if mark[0] == "+" else "-")


def unit_of(suffix: str) -> str:
    if suffix in ("", "k", "K"):
        return suffix.lower()
    if suffix[-1] in "×x":
        return "×"
    return "%" if suffix.endswith(("%", "cent")) else "pp"
