"""Options in, one library call, render, exit status."""
