"""--review: the sheets before the rows are read, and afterwards."""
