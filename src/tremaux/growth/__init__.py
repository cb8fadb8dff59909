"""Measure how run time grows, name its O-class, and explain where the two differ.

Read `fitting.py` first, and then `evidence.py`, which chooses the class. Timings come from
`measuring/` or `reading/`, and `reporting/` presents the result.
"""

from tremaux.growth.classes import CLASSES
from tremaux.growth.fitting import Fit, fit
from tremaux.growth.measuring.checks import Undecided, assert_grows
from tremaux.growth.measuring.functions import measure
from tremaux.growth.measuring.programs import measure_command
from tremaux.growth.reading.files import read_timings
from tremaux.growth.reporting.diagnosis import Finding
from tremaux.growth.reporting.plot import picture
from tremaux.growth.reporting.wording import record, report
from tremaux.growth.reporting.workbook import write_workbook
from tremaux.growth.timings import Timings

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
