"""Rows to a few small integers each, and the way back to them."""
