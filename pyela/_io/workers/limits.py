"""The limit on ``n_jobs``, which the engine's callers and the analyses share."""

# The engine's limit on threads. It also bounds the worker processes that a typing error can start.
MAX_JOB_COUNT = 1024
