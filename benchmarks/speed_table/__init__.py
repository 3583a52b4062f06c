"""The sections of `speed.py`. Each takes a scratch folder, and yields a heading and then rows."""
