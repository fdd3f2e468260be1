"""One module per kind of data: how a row becomes sums, and how sums become metrics."""
