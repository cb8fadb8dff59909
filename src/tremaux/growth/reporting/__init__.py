"""A fit for people: as words, a diagnosis, a picture or a workbook."""
