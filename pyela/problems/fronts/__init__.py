"""The knee, convergence, tables and figures of fronts, behind the methods of a result."""
