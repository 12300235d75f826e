"""Conversion of one or several studies to the tables of one ``Dataset``."""
