"""The instances of a study: designs, instance sources, ids and seeds."""
