"""Can a set be trusted? Checks of its labels, its copies and its circles."""
