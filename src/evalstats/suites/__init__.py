"""Several evals from one file, compared with a stored baseline, in one report."""
