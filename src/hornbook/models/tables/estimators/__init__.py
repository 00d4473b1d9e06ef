"""The classical models as scikit-learn estimators.

Each gives the answer of its definition faster, with the help of `hornbook.kernels`. scikit-learn supplies the base
classes and checks the input. What an estimator has learnt is plain data, in its attributes that end in `_`.
"""
