"""File, stream and pickle utilities. This package imports nothing else of pyela."""
