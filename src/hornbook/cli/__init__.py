"""The command line: parse, call the Python verb, print."""
