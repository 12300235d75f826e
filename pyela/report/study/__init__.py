"""The report on many instances: a study, an ASlib scenario or CSV tables."""
