"""Where paths meet: finds the cells that differ between them, and carries their contents across as leaves."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from ksc._frontend import heap
from ksc._frontend.code import Code, Name, next_serial
from ksc._frontend.inference import Describer, unify
from ksc._frontend.layouts import Blank, Layout, Leaves, Supply
from ksc._frontend.trace import Heap, current, entered, nested
from ksc._frontend.values import Array, Buffer, Cell, List, Stale, Value, Variable, is_same

_ABSENT = object()


def changed_cells(a: Heap, b: Heap, horizon: int) -> list[Cell]:
    """Those that are older than the horizon, in the order of their making."""

    def content(heap: Heap, cell: Cell) -> Any:
        return heap.get(cell, _ABSENT if cell.home else cell.initial)

    cells = [cell for cell in a.keys() | b.keys() if cell.serial < horizon]
    changed = [cell for cell in cells if not is_same(content(a, cell), content(b, cell))]
    return sorted(changed, key=lambda cell: cell.serial)


def _value_of(cell: Cell) -> Value:
    return heap.peek(cell) if isinstance(cell, Variable) else Array(cell) if isinstance(cell, Buffer) else cell


class Merge:
    def __init__(self) -> None:
        self.horizon = next_serial()
        self.layouts: dict[Cell, Layout] = {}
        # The cells that `rebuild` makes go by their positions. Each may be these older ones, and each pair may be one.
        self._older: dict[int, set[Cell]] = {}
        self._pairs: set[tuple[int, int]] = set()
        self.has_grown = False  # Whether it has learnt more since this was last cleared.

    def widen(self, a: Heap, b: Heap, join: Callable[[Layout, Layout], Layout] = unify) -> None:
        """Makes it serve for two more paths."""
        describe, layouts = Describer(self.horizon), {}
        for cell in dict.fromkeys([*self.layouts, *changed_cells(a, b, self.horizon)]):
            layout = self.layouts.get(cell, Blank())
            for path in (a, b):
                with nested() as scratch, entered(scratch, path):
                    value = _value_of(cell)
                    found = describe(value) if isinstance(cell, Variable) else describe.opened(value)
                    layout = join(layout, found or Blank())
            layouts[cell] = layout
        if layouts != self.layouts:
            self._older, self._pairs, self.has_grown = {}, set(), True
        self.layouts = layouts

    def flatten(self) -> dict[Cell, list[Code]]:
        """The leaves of each cell on the present path, whose aliases it notes."""
        leaves, codes = Leaves(), {}
        for cell, layout in self.layouts.items():
            start = len(leaves.codes)
            layout.flatten(_value_of(cell), leaves)
            codes[cell] = leaves.codes[start:]
        before = self._count_aliases()
        reaches = [heap.with_aliases(sources) for sources in leaves.sources]
        for k, reach in enumerate(reaches):
            self._older.setdefault(k, set()).update(cell for cell in reach if cell.serial < self.horizon)
        for j, k in itertools.combinations(range(len(reaches)), 2):
            if not reaches[j].isdisjoint(leaves.sources[k]):
                self._pairs.add((j, k))
        self.has_grown |= self._count_aliases() != before
        return codes

    def _count_aliases(self) -> int:
        return len(self._pairs) + sum(map(len, self._older.values()))

    def rebuild(self) -> tuple[list[Name], list[Cell]]:
        """Fills the cells from new Names, which the caller must bind first. Also gives the cells that it made."""
        names: list[Name] = []
        cells: list[Cell] = []
        made: list[Cell] = []
        for cell, layout in self.layouts.items():
            own = [Name(type, _hint(cell)) for type in layout.types()]
            supply = Supply(iter(own))
            value = layout.rebuild(supply)
            if isinstance(cell, Variable) or isinstance(value, Stale):
                current().heap[cell] = value
            else:
                # The first that was made only stands for the cell itself.
                stand_ins = {supply.cells[0]: cell} | ({value.pool: cell.pool} if isinstance(cell, List) else {})
                current().heap[cell] = supply.cells[0].initial
                supply.cells = [stand_ins.get(each, each) for each in supply.cells]
            names += own
            cells += supply.cells
            made += [each for each in supply.cells if each.serial > self.horizon]
        for k, older in self._older.items():
            heap.link(cells[k], older)
        for j, k in self._pairs:
            heap.link(cells[j], [cells[k]])
        return names, made


def _hint(cell: Cell) -> str:
    return cell.initial.hint if isinstance(cell.initial, Name) else cell.name


def all_codes(codes: dict[Cell, list[Code]]) -> list[Code]:
    return list(itertools.chain.from_iterable(codes.values()))


def passes() -> Iterator[int]:
    """Layouts only widen, so they settle unless a value nests ever deeper."""
    yield from range(40)
    heap.fresh(Stale("the types of the variables here keep changing; give each one type from the start"))
