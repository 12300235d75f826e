"""Reading and validation of input tables, and the ``Dataset`` that every analysis takes."""
