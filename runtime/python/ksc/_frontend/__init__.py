"""Translates Python functions into Knossos.

The translator runs a function's syntax tree as Python would, but on values that stand for what is known only at run
time. Whatever is constant is Python's own object. Any other operation adds a binding to the program. Calls are run in
place, so a callee that writes to its argument needs nothing special. Start with values.py and heap.py.

    Reading        source, boundary, outside: the syntax tree, the arguments, and the names from outside
    Running        closures, statements, expressions, frames: the tree; calls, callees: what a call runs
    Operations     operators, subscripts, attributes, indexing, library
    Values         values, scalars, arrays, operands, spans, lists, sequences
    Assignment     heap: turns it into values, and follows aliases
    Types          layouts, inference, merge, dtypes: of what differs between paths
    Control        control: branches and loops; definitions: recursion
    Forms          forms, tangents, rules: derivatives; vmap: batches; foreign: functions that are written in Knossos
    Writing        code, trace, prune, writer, text: the program and its source map; program: its messages
    Driving        translation, elementwise, variants: a function for one kind of call
"""
