"""The edit menu's list, which takes what is typed as a search."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType

from prefixlab.render.edits import group_heading, menu_columns, menu_row
from prefixlab.render.text import Line, spread
from prefixlab.tui.lists import SearchRows
from prefixlab.whatif.menu import GROUPS, Menu, Trial

PRICING = "being priced"


class MenuView(SearchRows):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "screen.menu_apply", priority=True),
        Binding("tab", "screen.menu_adjust", priority=True),
        Binding("right", "screen.menu_swap", priority=True),
        Binding("escape", "screen.menu_close", priority=True),
    ]

    def __init__(self, on_select: Callable[[], None], on_search: Callable[[], None]) -> None:
        super().__init__("menu", on_select)
        self.menu: Menu | None = None
        self._on_search = on_search
        self._items: list[Trial | tuple[str, int]] = []

    @property
    def current(self) -> Trial | None:
        item = self._items[self.selected] if self.selected < len(self._items) else None
        return item if isinstance(item, Trial) else None

    def open(self, menu: Menu | None, search: str = "") -> None:
        self.menu, self.search, self._items, self.selected = menu, search, [], 0
        self.relist()

    def relist(self, *, keep_selection: bool = True) -> None:
        """Group the edits that match the search, as far as they are priced."""
        menu, before = self.menu, self.current
        groups: dict[str, list[Trial]] = {group: [] for group in (*GROUPS, PRICING)}
        for edit in menu.edits if menu else ():
            trial = menu.trials.get(edit.id) if menu else None
            group = trial.group if trial else PRICING
            if self.matches(f"{edit.title} {edit.id} {group} {edit.standing}"):
                groups[group].append(trial or Trial(edit))
        self._items = []
        for name, rows in groups.items():
            self._items += [(name, len(rows)), *rows] if rows else []
        self.set_count(len(self._items))
        ids = [item.edit.id if isinstance(item, Trial) else "" for item in self._items]
        if keep_selection and before and before.edit.id in ids:
            self.selected = ids.index(before.edit.id)
            self.reveal()
        else:
            self.select(0)

    def heading(self, width: int, height: int) -> list[Line]:
        where = f" before turn {self.menu.turn} " if self.menu else " … "
        return [
            spread(
                [(where, "bold reverse accent"), (" ", "text"), *self.search_line()],
                menu_columns(width - 3),
                width - 1,
            )
        ]

    def selectable(self, index: int) -> bool:
        return index < len(self._items) and isinstance(self._items[index], Trial)

    def row(self, index: int, width: int) -> Line:
        item = self._items[index]
        if isinstance(item, Trial):
            return [("▸ " if index == self.selected else "  ", "bold accent"), *menu_row(item, width - 2)]
        return [(" ", "text"), *group_heading(*item, width - 1)]

    def searched(self) -> None:
        self.relist(keep_selection=False)
        self._on_search()
