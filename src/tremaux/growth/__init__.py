"""Measure how run time grows, name its O-class, and explain where the two differ."""

from tremaux.growth.checks import Undecided, assert_grows
from tremaux.growth.classes import CLASSES
from tremaux.growth.diagnosis import Finding
from tremaux.growth.files import read_timings
from tremaux.growth.fitting import Fit, fit
from tremaux.growth.functions import measure
from tremaux.growth.plot import picture
from tremaux.growth.programs import measure_command
from tremaux.growth.timings import Timings
from tremaux.growth.wording import record, report
from tremaux.growth.workbook import write_workbook

__all__ = [
    "CLASSES",
    "Finding",
    "Fit",
    "Timings",
    "Undecided",
    "assert_grows",
    "fit",
    "measure",
    "measure_command",
    "picture",
    "read_timings",
    "record",
    "report",
    "write_workbook",
]
