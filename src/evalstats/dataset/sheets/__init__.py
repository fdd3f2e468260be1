"""Sheets: what people said of the items, and how those were drawn."""
