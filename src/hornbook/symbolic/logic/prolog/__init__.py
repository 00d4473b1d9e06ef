"""A Prolog: its syntax, its resolution machine and its built-in predicates."""
