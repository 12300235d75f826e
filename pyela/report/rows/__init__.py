"""The report on solutions that are already evaluated: a table, a log or a result."""
