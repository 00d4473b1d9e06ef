"""The texts of `hornbook explain`, which are written for students.

A system has a line in `index.py`, an `Explanation` in its family's module of `systems`, and its place in `history.py`.
`facts.py` gathers those as plain data, and `sections.py` shows that data as text or as a page.
"""
