"""Rows to a Report: tallying, joining, slicing, comparing and gates, written once for every kind."""
