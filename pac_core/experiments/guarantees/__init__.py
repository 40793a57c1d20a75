"""Each kind of bound against beta."""
