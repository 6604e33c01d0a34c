"""What the functions of Python, NumPy, SciPy and PyTorch mean.

table.py finds the entry for a function, and entries.py lists the modules that add them. numpy.ks holds the functions of
scalars and vectors that entries name. The functions in composed/ are written in NumPy, the easiest way to add one.
"""
