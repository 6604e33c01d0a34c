"""Calls with JAX's arrays. It is imported only once one is seen."""
