"""The command line: thin front ends, each imported only when it is used."""
