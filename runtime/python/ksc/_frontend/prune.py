"""Drops the bindings, the results of branches and the state of loops that nothing reads.

Translation carries every variable across every branch and loop, since it cannot yet know which will be read.
"""

from collections.abc import Iterable

from ksc._frontend.code import Bind, Block, Branch, Call, Check, Code, Definition, Lam, Loop, Name


class Pruner:
    """Each method gives new code, and adds the Names that this reads to `live`."""

    def __init__(self) -> None:
        self.captured: dict[Definition, list[Name]] = {}  # What each definition that is called reads from around it.
        self.bodies: dict[Definition, Block] = {}

    def program(self, entry: Definition) -> None:
        """What a definition captures depends on what those that it calls do, so this runs until it settles."""
        self.captured[entry] = []
        before = None
        while before != self.captured:
            before = dict(self.captured)
            for definition in before:
                live: set[Name] = set()
                self.bodies[definition] = self.block(definition.body, live)
                self.captured[definition] = sorted(live - set(definition.parameters), key=lambda name: name.serial)

    def block(self, block: Block, live: set[Name], kept: Iterable[int] | None = None) -> Block:
        inside: set[Name] = set()
        results = [self.code(block.results[k], inside) for k in (range(len(block.results)) if kept is None else kept)]
        statements: list[Bind | Check] = []
        for statement in reversed(block.statements):
            if isinstance(statement, Check):
                statements.append(statement._replace(condition=self.code(statement.condition, inside)))
            elif not inside.isdisjoint(statement.names):
                statements.append(self.binding(statement, inside))
        live |= inside
        return Block(statements[::-1], results)

    def binding(self, binding: Bind, live: set[Name]) -> Bind:
        names, code, site = binding
        kept = [k for k, name in enumerate(names) if name in live]
        live.difference_update(names)
        if isinstance(code, Branch):
            arms = (self.block(arm, live, kept) for arm in (code.then, code.otherwise))
            return Bind([names[k] for k in kept], Branch(self.code(code.condition, live), *arms), site)
        if not isinstance(code, Loop):
            return Bind(names, self.code(code, live), site)
        while True:
            inside: set[Name] = set()
            limit, body = self.code(code.limit, inside), self.block(code.body, inside, kept)
            needed = [k for k, name in enumerate(code.state) if k in kept or name in inside]
            if needed == kept:
                break
            kept = needed
        live |= inside - {*code.state, code.counter}
        state, initial = [code.state[k] for k in kept], [self.code(code.initial[k], live) for k in kept]
        return Bind([names[k] for k in kept], Loop(state, initial, code.counter, limit, body), site)

    def code(self, code: Code, live: set[Name]) -> Code:
        match code:
            case Name():
                live.add(code)
            case tuple():
                return tuple(self.code(part, live) for part in code)
            case Block():
                return self.block(code, live)
            case Lam():
                inside: set[Name] = set()
                body = self.block(code.body, inside)
                live |= inside - set(code.parameters)
                return Lam(code.parameters, body)
            case Call(definition=definition):
                for each in (definition, *definition.rules.values()):
                    self.captured.setdefault(each, [])
                return Call(
                    definition, [self.code(each, live) for each in (*code.arguments, *self.captured[definition])]
                )
        return code
