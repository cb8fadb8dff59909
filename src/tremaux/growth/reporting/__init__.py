"""A fit as words, a diagnosis, a picture or a workbook. Read `wording.py` first."""
