"""Reading what a player learns from: recorded games of Go, or just the rules of a game."""

from collections.abc import Sequence

from hornbook.data import duplicates
from hornbook.data.games.records import SAMPLE, GoGames, content_of, read_records
from hornbook.data.games.rules import GameRules, read_rules
from hornbook.data.notes import Notes
from hornbook.data.splits import Indices
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.common.splitting import ItemSplitter, Splitter
from hornbook.tasks.games.settings import GameSettings


class GoGameSplitter(ItemSplitter[GoGames]):
    """Whole games are held out, since the positions of one game are much alike."""

    noun = "games"

    def subset(self, data: GoGames, items: Indices, notes: Notes) -> GoGames:
        return GoGames([data.games[item] for item in items], notes)

    def equal(self, parts: Sequence[GoGames]) -> Indices:
        return duplicates.equal(content_of(game) for part in parts for game in part.games)


class GoGameReader(Reader[GoGames, GameSettings]):
    """Reads SGF files. Once the schema has a `game`, only the records on its board are kept."""

    def sample(self) -> GoGames:
        return read_records(SAMPLE, "utf-8")

    def read(self, source: object, encoding: str | None) -> GoGames:
        return source if isinstance(source, GoGames) else read_records(source, encoding, self.schema.get("game"))

    @property
    def splitter(self) -> GoGameSplitter:
        return GoGameSplitter(self.settings, self.setup.seed)


class GameRulesSplitter(Splitter[GameRules]):
    """There is nothing to hold out, because the run is scored on new games."""

    def hold_out(self, data: GameRules) -> tuple[GameRules, GameRules]:
        data.notes.say(tr("Nothing but the rules of {name}.", name=data.game.name))
        return data, GameRules(data.game)

    def overlap(self, train: GameRules, val: GameRules) -> None:
        return None


class GameRulesReader(Reader[GameRules, GameSettings]):
    """Reads the name of a game."""

    def sample(self) -> GameRules:
        origin = self.setup.origin
        return self.read(origin.schema["game"] if origin else "tic-tac-toe", None)

    def read(self, source: object, encoding: str | None) -> GameRules:
        return source if isinstance(source, GameRules) else read_rules(source, self.settings.komi)

    @property
    def splitter(self) -> GameRulesSplitter:
        return GameRulesSplitter(self.settings, self.setup.seed)

    def read_parts(self, source: object, val: object, encoding: str | None) -> tuple[GameRules, None]:
        if val is not None and not isinstance(val, GameRules):
            raise HornbookError(
                tr("{model} is scored by a match against rollout search. Leave out --val.", model=self.setup.model)
            )
        return self.sample() if source is None else self.read(source, encoding), None
