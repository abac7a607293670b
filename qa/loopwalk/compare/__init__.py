"""The one structural comparison of answers and of files."""
