"""From a user's table, labels and arguments to validated arrays, for every entry point."""
