"""The one path by which a black box is called: cache, log, workers and failures."""
