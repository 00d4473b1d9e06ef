"""The lessons of `hornbook show`. Each chapter of the course is a package, with a module for each concept.

A lesson's module has:

- `Inputs`, a dataclass whose fields are declared with the functions of `inputs.py`;
- `solve(inputs)`, which returns the `Solution`: the worked steps and the result;
- `exercise(rng)`, if the concept can be worked by hand, which returns an `Exercise` with fresh numbers.

A lesson only chooses what to show. Its numbers come from the code in `models` and `symbolic`.
"""
