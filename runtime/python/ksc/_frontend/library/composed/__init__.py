"""Functions that are written in terms of others. They are translated as a user's are, and never run by Python.

Each returns a new array unless NumPy's returns a view.
"""
