"""Decide whose eye a picture shows: `compare`, `Gallery`, and the checks of a set's labels."""
