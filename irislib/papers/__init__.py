"""A folder for each paper: its published figures, how each is measured, and its charts."""
