"""Checks sheets against the inputs, and counts what they did."""
