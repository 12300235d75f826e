"""The generation and the cross-validation of the table on which `pyela.solve` is trained."""
