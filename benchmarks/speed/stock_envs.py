"""Other ways to run ViZDoom, set up to play our maps with our buttons and frames."""

import importlib.util
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import vizdoom
from gymnasium.utils import seeding
from vizdoom.gymnasium_wrapper.base_gymnasium_env import VizdoomEnv

from doom_hrl_envs.benchmarks.speed.timer import Runner
from doom_hrl_envs.core.actions import DOOM_ACTIONS
from doom_hrl_envs.doom.draws import draw_episode
from doom_hrl_envs.doom.engine.engine import START_TIC
from doom_hrl_envs.doom.maps.map_sets import shared_resources
from doom_hrl_envs.doom.maps.wad import Lump, wad_bytes
from doom_hrl_envs.doom.settings import DoomSettings


def write_config(folder: Path, settings: DoomSettings) -> Path:
    """A WAD for each of the settings' maps, and a ViZDoom config for the first."""
    for index, game_map in enumerate(settings.maps):
        lumps = [Lump("MAP01", b""), *game_map.lumps(), *shared_resources()]
        (folder / f"{index}.wad").write_bytes(wad_bytes(lumps))
    config = {
        "doom_scenario_path": "0.wad",
        "doom_map": "map01",
        "doom_skill": settings.skill,
        "episode_start_time": START_TIC,
        "episode_timeout": settings.tic_limit,
        "screen_resolution": "RES_{}X{}".format(*settings.resolution),
        "screen_format": "RGB24",
        "render_hud": "false",
        "render_messages": "false",
        "window_visible": "false",
        "available_buttons": f"{{ {' '.join(DOOM_ACTIONS.buttons).upper()} }}",
        "available_game_variables": "{ HEALTH ARMOR SELECTED_WEAPON_AMMO SELECTED_WEAPON }",
    }
    (folder / "map.cfg").write_text("".join(f"{key} = {value}\n" for key, value in config.items()))
    return folder / "map.cfg"


class StockEnv(VizdoomEnv):
    """ViZDoom's own Gymnasium env. Only its seeding is ours, so both play the same episodes."""

    def __init__(self, config: Path, settings: DoomSettings) -> None:
        super().__init__(str(config), settings.frame_skip)
        self._maps, self._rng = settings.maps, np.random.default_rng()
        self._folder, self._index = config.parent, 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self._rng = self._rng if seed is None else seeding.np_random(seed)[0]
        index, engine_seed, *_ = draw_episode(self._maps, self._rng)
        if index != self._index:
            # ViZDoom reads its WAD only as it starts.
            self.game.close()
            self.game.set_doom_scenario_path(str(self._folder / f"{index}.wad"))
            self.game.init()
            self._index = index
        # Its reset draws the engine's seed from this generator.
        self.np_random = SimpleNamespace(integers=lambda *_, **__: engine_seed)
        return super().reset()

    def close(self) -> None:
        self.game.close()


def raw_engine(config: Path) -> vizdoom.DoomGame:
    """An engine that renders depth and labels, with nothing around it."""
    game = vizdoom.DoomGame()
    game.load_config(str(config))
    game.set_depth_buffer_enabled(True)
    game.set_labels_buffer_enabled(True)
    game.set_automap_render_textures(False)
    game.init()
    return game


def envpool_runner(config: Path, settings: DoomSettings, count: int, steps: int) -> Runner | None:
    """None unless EnvPool is installed."""
    if importlib.util.find_spec("envpool") is None:
        return None
    import envpool

    envs = envpool.make_gymnasium(
        "VizdoomCustom-v1",
        num_envs=count,
        cfg_path=str(config),
        wad_path=str(config.with_name("0.wad")),
        frame_skip=settings.frame_skip,
        img_width=settings.resolution[0],
        img_height=settings.resolution[1],
        stack_num=1,
        use_combined_action=True,
        max_episode_steps=settings.tic_limit // settings.frame_skip,
    )
    rng = np.random.default_rng(0)
    envs.reset()

    def run() -> int:
        for actions in rng.integers(envs.action_space.n, size=(steps, count)):
            envs.step(actions)
        return steps * count

    return run
