"""The ``Result`` base class, and the formatting of tables and figures."""
