"""The data that the selector is trained on: the bundled table, or a user's study."""
