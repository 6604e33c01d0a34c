"""Translates Python functions into Knossos.

The translator runs a function's syntax tree as Python would, but on values that stand for what is known only at run
time. Whatever is constant is Python's own object. Any other operation adds a binding to the program. Calls are run in
place, so a callee that writes to its argument needs nothing special.

    source                                    reads a function's syntax tree
    variants, translation, elementwise        translate a function for one kind of call
    boundary, outside                         turn arguments and names from outside into values
    statements, expressions, calls            run the tree
    operators, indexing, attributes, library  say what each operation means
    scalars, arrays, lists, sequences         the kinds of value
    heap                                      turns assignment into values, and follows aliases
    layouts, merge                            infer the type of what differs between paths
    control, definitions                      branches and loops, and recursion
    forms, tangents, rules, foreign           derivatives, and functions that are written in Knossos
    code, trace, prune, writer, program       hold the program, and write it with its source map

Start with values.py and heap.py.
"""
