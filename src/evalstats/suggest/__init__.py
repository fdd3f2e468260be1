"""Which command scores a file: guessed from its columns, then tried."""
