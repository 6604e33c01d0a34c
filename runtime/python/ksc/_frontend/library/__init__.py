"""What the functions of Python, NumPy, SciPy and PyTorch mean.

table.py finds the entry for a function. numpy.ks holds the functions on scalars and vectors that the entries name. An
entry in composite.py, or in any other module whose entries say `composes`, is itself translated, as a user's function
is.
"""
