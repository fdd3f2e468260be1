"""Writes the parts of the docs and of the package that are made from the product itself."""
