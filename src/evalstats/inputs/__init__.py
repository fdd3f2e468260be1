"""Bytes to rows that remember their line."""
