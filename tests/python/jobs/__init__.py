"""Users' jobs in plain NumPy, for the tests and for `scripts/bench run jobs`.

Each has `job`, its `twin` in JAX, `inputs(size)`, the sizes SMALL and FULL, the positions WRT, and DTYPE. STATIC lists
the arguments that the twin needs when tracing. PLAIN = False says that the job cannot run undecorated.
"""
