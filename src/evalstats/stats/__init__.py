"""Arrays in, numbers out. Nothing here knows of files, labels or terminals."""
