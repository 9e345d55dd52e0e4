"""The numbers that siunitx prints otherwise than they are written."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

from pytest_claims.posts.source_map import Traced

_USE = re.compile(
    r"\\sisetup\s*\{(?P<setup>[^{}]*(?:\{[^{}]*\}[^{}]*)*)\}"
    r"|\\(?:num|tablenum|SI|qty)\s*(?:\[(?P<options>[^\]]{0,500})\])?\s*\{\s*"
    r"(?P<number>[-+]?\d{0,30}\.?\d{1,30})(?:\((?P<spread>\d{1,9})\))?(?P<power>[eE][-+]?\d{1,3})?"
    r"(?=\s*\})"
)
_OPTION = re.compile(r"round-(mode|precision)\s*=\s*(\w{1,12})")
_EXACT = Context(prec=200, rounding=ROUND_HALF_UP)


def as_printed(text: Traced) -> Traced:
    """Round as `round-mode` asks, and spell `2.31(4)` out as `2.31 ± 0.04`."""
    settings: dict[str, str] = {}

    def printed(found: re.Match[str]) -> Traced:
        if found["setup"] is not None:
            settings.update(_OPTION.findall(found["setup"]))
            return text.group(found)
        number, power = text.group(found, "number"), text.group(found, "power")
        before = text[found.start() : found.start("number")]
        if found["spread"]:
            spread = Decimal(found["spread"]).scaleb(-len(number.text.partition(".")[2]))
            written = text.group(found, "spread")
            shown = Traced(f"{spread:f}", [written.origins[0]] * len(f"{spread:f}"))
            return Traced.join([before, number, power, written.shown_as("±"), shown, power])
        options = settings | dict(_OPTION.findall(found["options"] or ""))
        return Traced.join([before, number.shown_as(_rounded(number.text, options)), power])

    return text.sub(_USE, printed)


def _rounded(number: str, options: dict[str, str]) -> str:
    precision, value = options.get("precision", "2"), Decimal(number)
    if options.get("mode") not in ("places", "figures") or not re.fullmatch(r"\d\d?", precision):
        return number
    places = int(precision)
    if options["mode"] == "figures":
        places -= value.adjusted() + 1
    return f"{_EXACT.quantize(value, Decimal(1).scaleb(-places)):f}"
