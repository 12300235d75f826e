"""The cases of the `sweep` suite: a module per topic, each with a `generate_cases()` generator."""
