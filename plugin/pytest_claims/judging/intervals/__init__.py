"""The interval of an estimate."""

from pytest_claims.judging.intervals.assembly import FEWEST_UNITS, interval, obstacle
from pytest_claims.judging.intervals.bounds import Interval, Level
from pytest_claims.judging.intervals.exact import clopper_pearson

__all__ = ["FEWEST_UNITS", "Interval", "Level", "clopper_pearson", "interval", "obstacle"]
