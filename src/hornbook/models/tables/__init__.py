"""Classical machine learning.

Each module holds the plain definition of its algorithm, in a few lines of NumPy, and imports nothing slow. The module
of the same name in `estimators` holds the model that trains on a whole table.

Throughout, X is a matrix (rows, features), and y holds one target for each row.
"""
