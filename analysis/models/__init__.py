"""Regression models, algorithm selectors and their cross-validation."""
