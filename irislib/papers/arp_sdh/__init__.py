"""Memiş, Albayrak and Battini Sönmez."""
