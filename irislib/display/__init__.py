"""Plots, widgets and the report. Nothing else in irislib draws."""
