"""A game between any two of a person, an engine and a trained run, with each search shown."""

import asyncio
from collections.abc import Mapping
from typing import Any

from fastapi import Request
from nicegui import ui

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.studio.frame import heading, remember_in_address, route
from hornbook.studio.play.board import Board, side_of, title_of
from hornbook.studio.play.frame import button, play_page, show_table
from hornbook.studio.widgets import Equivalents, Problem, Wait
from hornbook.studio.work import games, pool
from hornbook.symbolic.games.game import IllegalMove
from hornbook.symbolic.games.go import Go
from hornbook.symbolic.games.record import GameRecord
from hornbook.symbolic.games.registry import find_game
from hornbook.verbs.players import usual_engine
from hornbook.verbs.sources import command_line

_HUMAN = "human"
_SECONDS = ("0.2", "1", "5")
_LONGEST_GAME = 8000  # characters


@route("/play/games/{name}")
async def game(name: str, request: Request) -> None:
    """The address holds the moves, the players and the time."""
    try:
        record = await asyncio.to_thread(_replayed, name, request.query_params.get("moves", ""))
        trained = await asyncio.to_thread(games.trained_runs, record.game.name)
    except (HornbookError, IllegalMove) as error:
        with play_page(tr("Games")):
            Problem().text = str(error)
        return
    with play_page(title_of(record.game.name)):
        view = GameView(record, trained, request.query_params)
    await ui.context.client.connected()
    await view.go_on()


def _replayed(name: str, moves: str) -> GameRecord:
    record = GameRecord.new(find_game(name))
    if len(moves) > _LONGEST_GAME:
        raise HornbookError(tr("{name} is longer than {most} characters.", name="moves", most=_LONGEST_GAME))
    record.read(moves)
    return record


class GameView:
    """The board, beside the players and the last search."""

    def __init__(self, record: GameRecord, trained: Mapping[str, float | None], asked: Mapping[str, str]) -> None:
        self.record = record
        self.trained = trained
        self.shares: dict[Any, float] = {}
        self.is_searching = False
        with ui.element().classes("game"):
            with ui.element().classes("controls"):
                self.status = ui.label().classes("heading-3").props("role=status")
                self.board = Board(record, self._play)
                self._add_buttons()
            with ui.element().classes("controls"):
                self._add_choices(asked)
                self.written = ui.label().classes("code")
                self.problem = Problem()
                self.wait = Wait(tr("Searching"))
                self.search = ui.element().classes("controls")
                self.equivalents = Equivalents()
        self._show()

    def _add_buttons(self) -> None:
        with ui.element().classes("bar"):
            button(tr("New game"), lambda: self._rewind(0))
            button(tr("Take back"), self._take_back)
            self.hint = button(tr("Hint"), self._advise)
            if isinstance(self.record.game, Go):
                button(tr("Pass"), lambda: self._play_written("pass"))
            typed = ui.input(tr("Type a move")).props("outlined dense maxlength=20").classes("move")

        async def enter() -> None:
            text = typed.value or ""
            typed.value = ""
            await self._play_written(text.strip())

        typed.on("keydown.enter", enter)

    def _add_choices(self, asked: Mapping[str, str]) -> None:
        options = {_HUMAN: tr("a person")} | {name: name for name in (*games.ENGINES, *self.trained)}
        usual = {"first": _HUMAN, "second": usual_engine(self.record.game)}
        self.players = []
        with ui.element().classes("players"):
            for side, (key, default) in enumerate(usual.items()):
                player = asked[key] if asked.get(key) in options else default
                self.players.append(ui.select(options, label=side_of(self.record, side), value=player))
            seconds = asked["seconds"] if asked.get("seconds") in _SECONDS else "1"
            self.seconds = ui.select(list(_SECONDS), label=tr("Seconds a move"), value=seconds)
        for select in (*self.players, self.seconds):
            select.props("outlined dense").on_value_change(self.go_on)

    @property
    def _mover(self) -> str | None:
        """The player whose turn it is, or None if the game is over."""
        return self.players[self.record.turn].value if self.record.result is None else None

    @property
    def _komi(self) -> float | None:
        """A run plays only with the komi with which it has learnt."""
        return next((self.trained[each.value] for each in self.players if each.value in self.trained), None)

    async def go_on(self) -> None:
        """Let the engines move, until it is a person's turn or the page is closed."""
        self._show()
        while self._mover not in (None, _HUMAN) and not self.is_searching and not self.board.is_deleted:
            position = (list(self.record.moves), self._mover)
            move = await self._search(self.players[self.record.turn].value)
            if position == (self.record.moves, self._mover):
                if move is None:
                    return
                self.record.play(move)
            self._show()

    async def _search(self, player: str) -> Any:
        """Show a player's search, and give its move. That is None if it failed, or if the position has changed."""
        record = self.record.copy()
        name = record.game.name
        moves = " ".join(record.written)
        seconds = float(self.seconds.value)
        self.is_searching = True
        try:
            with self.wait.shown():
                thought = await self.problem.wait_for(
                    pool.SEARCHES.call(games.think, name, self._komi, moves, player, seconds)
                )
        finally:
            self.is_searching = False
        if thought is None or record.moves != self.record.moves or self.board.is_deleted:
            return None
        self.shares = {record.game.read(record.state, move): share for move, share in thought.shares.items()}
        with self.search.clear():
            heading(tr("The search of {player}, for {side}", player=player, side=side_of(record, record.turn)), level=3)
            ui.label(thought.summary)
            if thought.table:
                show_table(thought.table)
        command = command_line(
            ["analyse", name, moves or None], {"player": player, "move-time": f"{seconds:g}s", "komi": self._komi}, {}
        )
        self.equivalents.show(command, "analyse", name, moves, player, move_time=seconds, komi=self._komi)
        return record.game.read(record.state, thought.move)

    async def _play(self, move: Any) -> None:
        self.record.play(move)
        self.shares = {}
        self.problem.text = ""
        await self.go_on()

    async def _play_written(self, text: str) -> None:
        if self._mover == _HUMAN:
            try:
                move = self.record.game.read(self.record.state, text)
            except IllegalMove as error:
                self.problem.text = str(error)
            else:
                await self._play(move)

    async def _advise(self) -> None:
        if self._mover == _HUMAN and not self.is_searching:
            opponent = self.players[1 - self.record.turn].value
            await self._search(usual_engine(self.record.game) if opponent in (_HUMAN, "random") else opponent)
            await self.go_on()

    async def _take_back(self) -> None:
        """Go back to the last position in which a person moved."""
        sides = [self.record.game.turn(state) for state, _ in self.record.plies]
        await self._rewind(max((at for at, side in enumerate(sides) if self.players[side].value == _HUMAN), default=0))

    async def _rewind(self, length: int) -> None:
        self.record.rewind(length)
        self.shares = {}
        self.search.clear()
        await self.go_on()

    def _show(self) -> None:
        if self.board.is_deleted:
            return
        record = self.record
        record.game = find_game(record.game.name, self._komi)
        first, second = (each.value for each in self.players)
        self.board.show(self.shares, is_open=self._mover == _HUMAN, flipped=first != _HUMAN and second == _HUMAN)
        self.status.text = _status(record)
        self.hint.enabled = self._mover == _HUMAN
        self.written.text = " ".join(record.written)
        self.written.visible = bool(record.moves)
        if not self.search.default_slot.children:
            name = record.game.name
            command = command_line(["play", name, first, second], {"start": self.written.text or None}, {})
            self.equivalents.show(command, "play", name, first, second, start=self.written.text or None)
        if self.board.client.has_socket_connection:
            with self.board:
                remember_in_address(
                    {"first": first, "second": second, "seconds": self.seconds.value, "moves": self.written.text}
                )


def _status(record: GameRecord) -> str:
    if record.result is None:
        return tr("{side} is to move.", side=side_of(record, record.turn))
    if record.result == 0:
        return tr("The game ended in a draw.")
    winner = side_of(record, 0 if record.result > 0 else 1)
    if isinstance(record.game, Go):
        return tr("{side} has won by {lead:g} points.", side=winner, lead=abs(record.game.lead(record.state)))
    return tr("{side} has won.", side=winner)
