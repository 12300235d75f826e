"""The report on a single instance."""
