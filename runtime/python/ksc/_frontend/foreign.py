"""Calls of the functions of a `.ks` module, whose text the program imports."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from ksc import _signature
from ksc._compiler import Program
from ksc._error import Error
from ksc._frontend import arrays, attributes, layouts, operands, scalars, sequences, subscripts, writer
from ksc._frontend.code import BOOL, FLOAT, INTEGER, Code, Name, Type
from ksc._frontend.layouts import Dense, Fixed, Group, Layout, Number, Repeated
from ksc._frontend.text import Text
from ksc._frontend.trace import bind, current, fail, refuse
from ksc._frontend.values import Function, List, Record, Value, element_kind, is_dict, noun, widest

_DEFINED = re.compile(r"\(\s*e?def\s+([^\s()\[\]]+)")


def path_of(program: Program) -> str:
    return f"module{current().programs.index(program)}/{PurePosixPath(program.path).name.strip('<>')}"


def files_of(programs: Sequence[Program], paths: Sequence[str]) -> Iterator[list[Any]]:
    """As a snapshot lists them."""
    for program, path in zip(programs, paths):
        yield [path, program.snapshot["text"]]
        yield from ([str(PurePosixPath(path).parent / name), text] for name, text in program.snapshot["imports"])


def check_nothing_is_hidden(text: Text, programs: Sequence[Program]) -> None:
    for program in programs:
        texts = [program.snapshot["text"], *(each or "" for _, each in program.snapshot["imports"])]
        if hidden := text.called & {name for each in texts for name in _DEFINED.findall(each)}:
            refuse(f"{program.path} defines `{min(hidden)}`, which would hide the built-in one from this; rename it")


def _layout(form: Any) -> Layout:
    if form is None:
        return Fixed(())
    if isinstance(form, _signature.Parts):
        if form.axes:
            refuse("a tensor of tuples or records cannot be passed to or from a module here; use a tuple of tensors")
        return Group(form.fields.named_tuple if form.fields else tuple, None, tuple(map(_layout, form.forms)))
    if form.scalar not in (FLOAT, INTEGER, BOOL) or form.ranks[:-1] not in ((), (1,)):
        refuse(f"the type of `{form.name}` cannot be passed to or from a module here")
    inner = Dense(form.scalar, (None,) * form.ranks[-1]) if form.ranks else Number(form.scalar)
    return Repeated(inner, None) if len(form.ranks) > 1 else inner


def _field(value: Value, name: str) -> Value:
    return subscripts.get_item(value, name) if is_dict(value) else attributes.get(value, name)


def _argument(form: Any, value: Value) -> Code:
    layout = _layout(form)
    if form is None:
        return ("tuple",)
    if isinstance(form, _signature.Parts):
        if form.fields and (isinstance(value, Record) or hasattr(value, "_fields")):
            parts = [_field(value, name) for name in form.fields.attributes]
        else:
            parts = sequences.items_of(value, len(form.forms))
        return (form.fields.record_name if form.fields else "tuple", *map(_argument, form.forms, parts))
    if isinstance(layout, Repeated):
        rows = sequences.steps_of(value)
        value = List(layouts.tabulate(rows.length, layout.element, lambda k: _fitting(form, rows.at(k))))
    else:
        value = _fitting(form, value)
    return layouts.flatten(layout, value)[0]


def _fitting(leaf: Any, value: Value) -> Value:
    value, rank = operands.operand(value), sum(leaf.ranks[-1:])
    kind = element_kind(value)
    if len(arrays.shape_of(value)) != rank or widest(kind or FLOAT, leaf.scalar) != leaf.scalar:
        fail(TypeError, f"`{leaf.name}` is {noun(value)}, but must be of type {Type(leaf.scalar, leaf.ranks)}")
    return value


def _leaves(form: Any, code: Code) -> Iterator[Code]:
    if isinstance(form, _signature.Parts):
        for k, part in enumerate(form.forms):
            getter = f".{form.fields.names[k]}" if form.fields else f"get${k + 1}${len(form.forms)}"
            yield from _leaves(part, (getter, code))
    elif form is not None:
        yield code


class ModuleFunction(Function):
    def __init__(self, function: Any) -> None:
        super().__init__()
        self.function = function

    def parameter_names(self) -> list[str]:
        return list(self.function._signature.names)

    def apply(self, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        function, programs = self.function, current().programs
        signature = function._signature
        if function._wrt or function._program.options.include or function._name.startswith("["):
            refuse("only a plain function of a module without `include` can be called here; `ksc.grad` can derive it")
        try:
            values = _signature.bind(signature.name, signature.names, arguments, keywords)
        except Error as error:
            fail(TypeError, str(error))
        programs += [function._program] * (function._program not in programs)
        codes = [_argument(form, scalars.present(value)) for form, value in zip(signature._parameters, values)]
        result = Name(Type(FLOAT), "result")  # Its type is never written.
        bind([result], (f"{writer.FOREIGN}{function._name}", *codes))
        layout = _layout(signature._result)
        names = [Name(type) for type in layout.types()]
        for name, code in zip(names, _leaves(signature._result, result)):
            bind([name], code)
        return layouts.rebuild(layout, names)
