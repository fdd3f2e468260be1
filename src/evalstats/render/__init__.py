"""A Report to text."""
