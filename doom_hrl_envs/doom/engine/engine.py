"""One ViZDoom process."""

import contextlib
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import vizdoom
from vizdoom import Button, GameVariable

from doom_hrl_envs.core.actions import DOOM_ACTIONS, FAST_TURN_TIC, TURN_LEFT, TURN_RIGHT
from doom_hrl_envs.core.errors import RunError
from doom_hrl_envs.core.machine import after_fork
from doom_hrl_envs.doom.engine import reaper, watcher
from doom_hrl_envs.doom.engine.game_files import EPISODE_FILE, EPISODE_MAP, MAPINFO, EngineFiles
from doom_hrl_envs.doom.engine.supervisor import Watch, launcher, supervisor
from doom_hrl_envs.doom.maps.wad import Lump, wad_bytes

TICS_PER_SECOND = 35
HANG_SECONDS = 60.0
PRIVILEGES = ("pose", "depth", "labels", "objects", "sectors", "placement", "heights")
# The engine ignores movement at first, and raises the pistol until this tic.
START_TIC = 15
# The weapon's sway outlives a map. It is at most 16, and falls by 1 with each frame drawn at rest.
_SWAY_FRAMES = 16
_SAVE_FILE = "game.zds"
# A map's name in the engine's files, or else its lumps.
MapSpec = str | tuple[Lump, ...]

RESOLUTIONS = {
    tuple(int(side) for side in name.removeprefix("RES_").split("X")): resolution
    for name, resolution in vizdoom.ScreenResolution.__members__.items()
}

_VARIABLES = ["HEALTH", "ARMOR", "SELECTED_WEAPON_AMMO", "SELECTED_WEAPON", "KILLCOUNT"]
_VARIABLES += [f"USER{watcher.VARIABLE}"]
HEALTH, ARMOR, AMMO, WEAPON, KILLS, UNLOCKS = range(6)
_VARIABLES += ["POSITION_X", "POSITION_Y", "POSITION_Z", "ANGLE", "VELOCITY_X", "VELOCITY_Y"]
X, Y, Z, ANGLE, VELOCITY_X, VELOCITY_Y = range(6, 12)
_VARIABLES += ["CAMERA_POSITION_Z", "DAMAGECOUNT"]
EYE, DAMAGE_DEALT = range(12, 14)
# Bullets, shells, rockets and cells; then how many weapons each of slots 1 to 7 holds.
_VARIABLES += [f"AMMO{slot}" for slot in (2, 3, 5, 6)] + [f"WEAPON{n}" for n in range(1, 8)]
STOCKS, ARSENAL = 14, 18

_ENGINE_FAULTS = (
    vizdoom.ViZDoomErrorException,
    vizdoom.ViZDoomUnexpectedExitException,
    vizdoom.ViZDoomIsNotRunningException,
    vizdoom.MessageQueueException,
    vizdoom.SharedMemoryException,
    vizdoom.FileDoesNotExistException,
)
_folder_change = threading.Lock()


class EngineError(RunError):
    """The engine died, hung or refused a map. The next `reset` starts a new one."""


@dataclass(frozen=True)
class EngineSettings:
    skill: int
    resolution: tuple[int, int]
    # Any of PRIVILEGES. The engine takes these only at its start. It always reports the pose,
    # which achievements need; asking for it only tells that an agent reads it.
    privileges: frozenset[str] = frozenset()
    # Whether the game's text in the middle of the view shows, such as which key a door needs.
    messages: bool = True


class Engine:
    """`draws_fuzz` gives spectres their fuzz, whose pattern no later episode can start afresh.

    Without it, they are translucent.
    """

    def __init__(
        self, settings: EngineSettings, files: EngineFiles, spec: MapSpec, draws_fuzz: bool = False
    ) -> None:
        self.settings, self.files, self.draws_fuzz = settings, files, draws_fuzz
        self._game = game = vizdoom.DoomGame()
        self._watch = watch = supervisor().watch(game, HANG_SECONDS)
        self.close = weakref.finalize(self, _shut_down, watch)
        configure(game, settings)
        game.set_vizdoom_path(str(launcher()))
        game.set_doom_config_path(str(_write_config(watch.folder)))
        game.set_doom_game_path(str(files.game))
        game.set_doom_scenario_path(str(files.addition or ""))
        self._written: MapSpec = ()
        self._reports = 0
        if files.edited:
            # Loaded last, so that it takes the place of the file's own map of that name.
            (watch.folder / EPISODE_FILE).write_bytes(wad_bytes(files.edited))
            game.add_game_args(f"-file {EPISODE_FILE}")
        game.set_doom_map(self._marker(spec))
        # The frame that the engine draws as it starts moves the fuzz on.
        game.set_seed(0)
        game.add_game_args(f"+r_drawfuzz {int(draws_fuzz)} +storesavepic 0")
        self._commands: list[str] = []
        with supervisor().turn_to_launch(watch):
            self._call(self._start)
        if not settings.messages:
            # ViZDoom turns messages off by a display time of 0, which to the engine means no limit.
            # It would set that again after every command.
            self.send("viz_ignore_render_mode 1")
            self.send("con_midtime -1")
        # A player who is hit in the engine's first frame already sways.
        speeds = (GameVariable.VELOCITY_X, GameVariable.VELOCITY_Y)
        self._is_new = not any(map(game.get_game_variable, speeds))

    @property
    def is_usable(self) -> bool:
        """False once closed, and in a forked child, where the process belongs to the parent."""
        return self.close.alive and not self._watch.is_inherited

    @property
    def pid(self) -> int:
        record = reaper.launch_record(self._watch.folder)
        assert record is not None
        return record[0]

    def begin(
        self, spec: MapSpec, seed: int, commands: Sequence[str] = (), settles: bool = True
    ) -> Any:
        """With `settles`, the frames are those that a new engine would draw."""
        # Sent with the first step, or they would outlive an episode that takes none.
        self._commands, marker = list(commands), self._marker(spec)
        if settles and not self._is_new:
            self._call(self._settle, marker)
        self._is_new = False
        self._game.set_seed(seed)
        # Setting the map starts an episode, so `new_episode` would only load it again.
        self._call(self._game.set_doom_map, marker)
        return self._live_state()

    def place(self, x: float, y: float, degrees: float) -> Any:
        """Move the player, which takes two tics. Needs the "placement" privilege."""
        self.send(f"warp {round(x)} {round(y)}")
        turn = self._game.get_game_variable(GameVariable.ANGLE) - degrees
        idle = [0.0] * len(DOOM_ACTIONS.buttons)
        self._call(self._game.make_action, [*idle, (turn + 180) % 360 - 180], 1)
        self._call(self._game.make_action, idle, 1)
        return self._live_state()

    def advance(self, buttons: list[int], tics: int) -> Any:
        """The state after holding `buttons`, or None if the map ended by exit or death."""
        self._send_waiting()
        self._call(self._game.make_action, buttons, tics)
        return self._game.get_state()

    def save(self, buttons: list[int]) -> bytes:
        """The engine's saved game. `buttons` are the last step's. Go on only after a `load`."""
        self._send_waiting()
        self.send("pause")
        self.send(f"save {_SAVE_FILE}")
        self._call(self._game.make_action, buttons, 2)
        return (self._watch.folder / _SAVE_FILE).read_bytes()

    def load(self, spec: MapSpec, saved: bytes, buttons: list[int], turn_tics: int) -> Any:
        """Take up a saved game, whose player had held `buttons`, and a turn for `turn_tics`.

        The game stands paused until the next step. Meanwhile, what no saved game holds is set
        right: the count of turning tics, and the weapon's sway.
        """
        game, marker = self._game, self._marker(spec)
        if game.is_episode_finished():  # ViZDoom would run no tic
            self._call(game.set_doom_map, marker)
        (self._watch.folder / _SAVE_FILE).write_bytes(saved)
        self.send(f"load {_SAVE_FILE}")
        self.send("pause")
        # Loading lets go of the buttons, and ViZDoom presses only those that it takes to be up.
        self._call(game.make_action, [0] * len(buttons), 2)
        straight = [0 if n in (TURN_LEFT, TURN_RIGHT) else held for n, held in enumerate(buttons)]
        for left in reversed(range(_SWAY_FRAMES)):
            is_turning = left < min(turn_tics, FAST_TURN_TIC)
            self._call(game.make_action, buttons if is_turning else straight, 1)
        self._commands, self._is_new = ["pause"], False
        return self._live_state()

    def ending(self) -> tuple[bool, int, list[float]]:
        """Once the map has ended: whether by death, at which tic, and the last variables."""
        game = self._game
        variables = [game.get_game_variable(v) for v in game.get_available_game_variables()]
        return game.is_player_dead(), game.get_episode_time(), variables

    def moved_heights(self, heights: np.ndarray) -> np.ndarray:
        """`heights` itself, or a copy with the reports that have come since the last call."""
        before, self._reports = self._reports, self._user_variable(watcher.REPORT_COUNT)
        if self._reports <= before:
            return heights
        heights = heights.copy()
        for variable in reversed(watcher.REPORTS[: self._reports - before]):
            sector, plane, height = watcher.read_report(self._user_variable(variable))
            # A map's own scripts may write to these variables too.
            heights[sector : sector + 1, plane] = height
        return heights

    def _user_variable(self, number: int) -> int:
        return int(self._game.get_game_variable(getattr(GameVariable, f"USER{number}")))

    def position(self) -> tuple[float, float]:
        read = self._game.get_game_variable
        return read(GameVariable.POSITION_X), read(GameVariable.POSITION_Y)

    def send(self, command: str) -> None:
        """A console command, which takes effect with the next tic."""
        self._call(self._game.send_game_command, command)

    def _send_waiting(self) -> None:
        while self._commands:
            self.send(self._commands.pop())

    def _marker(self, spec: MapSpec) -> str:
        if isinstance(spec, str):
            return spec
        if spec != self._written:
            (self._watch.folder / EPISODE_FILE).write_bytes(wad_bytes([Lump("MAP01", b""), *spec]))
            self._written = spec
        return EPISODE_MAP

    def _live_state(self) -> Any:
        self._reports = self._user_variable(watcher.REPORT_COUNT)
        state = self._game.get_state()
        if state is None:
            raise EngineError(f"map {self._game.get_doom_map()} ends before the first step")
        return state

    def _settle(self, marker: str) -> None:
        """Load a map, and draw it while paused until the weapon has stopped swaying.

        The episode needs a load of its own, as each console command removes particles.
        """
        game = self._game
        game.set_episode_start_time(1)
        game.set_doom_map(marker)
        game.set_episode_start_time(START_TIC)
        game.send_game_command("pause")
        for _ in range(_SWAY_FRAMES - 2):
            game.advance_action(1)
        # ViZDoom knows that a new map has loaded by the clock, so that must run again.
        game.send_game_command("pause")
        game.advance_action(2)

    def _start(self) -> None:
        # ViZDoom would silently load this file over our settings.
        if not Path("_vizdoom.cfg").exists():
            self._game.init()
            return
        with _folder_change, contextlib.chdir(self._watch.folder):
            self._game.init()

    def _call(self, function: Callable[..., Any], *arguments: Any) -> None:
        watch = self._watch
        watch.calls += 1
        try:
            function(*arguments)
        except _ENGINE_FAULTS as fault:
            cause = f"hung for {watch.patience:g} s" if watch.has_hung else f"stopped ({fault})"
            self.close()
            raise EngineError(
                f"the ViZDoom engine {cause} while running {self.files.addition or self.files.game}"
                "; call reset() to start a new one"
            ) from None
        finally:
            watch.calls += 1


def configure(game: vizdoom.DoomGame, settings: EngineSettings) -> None:
    """Set what the player can do and see."""
    buttons = [getattr(Button, name.upper()) for name in DOOM_ACTIONS.buttons]
    is_placed = "placement" in settings.privileges
    game.set_available_buttons([*buttons, Button.TURN_LEFT_RIGHT_DELTA] if is_placed else buttons)
    if is_placed:
        game.add_game_args("+sv_cheats 1")
    game.set_available_game_variables([getattr(GameVariable, name) for name in _VARIABLES])
    game.set_doom_skill(settings.skill)
    game.set_episode_start_time(START_TIC)
    game.set_window_visible(False)
    game.set_screen_resolution(RESOLUTIONS[settings.resolution])
    game.set_screen_format(vizdoom.ScreenFormat.RGB24)
    # The HUD's face and the messages depend on earlier episodes.
    game.set_render_hud(False)
    game.set_render_messages(False)
    # A textured automap has the engine build extra nodes for every map that it loads.
    game.set_automap_render_textures(False)
    game.set_depth_buffer_enabled("depth" in settings.privileges)
    game.set_labels_buffer_enabled("labels" in settings.privileges)
    game.set_objects_info_enabled("objects" in settings.privileges)
    game.set_sectors_info_enabled("sectors" in settings.privileges)


def _write_config(folder: Path) -> Path:
    """The watcher is named here, as the command line cannot take a path with a space."""
    library, config = folder / "watcher.wad", folder / "engine.ini"
    library.write_bytes(wad_bytes([MAPINFO, *watcher.watcher_lumps()]))
    config.write_bytes(b"[Global.Autoload]\nPath=" + os.fsencode(library) + b"\n")
    return config


def _shut_down(watch: Watch) -> None:
    if watch.is_inherited:
        return
    # Asking it to quit would wait for ever on a hung engine, and it has nothing to save.
    reaper.kill_engine(watch.folder)
    with contextlib.suppress(*_ENGINE_FAULTS):
        watch.game.close()
    supervisor().watches.discard(watch)
    reaper.remove_traces(watch.folder)


def _new_lock_after_fork() -> None:
    global _folder_change
    _folder_change = threading.Lock()


after_fork(_new_lock_after_fork)
