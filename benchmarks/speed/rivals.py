"""Other ways to run ViZDoom, set up to play our maps with our buttons and frames."""

import importlib.util
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import vizdoom
from gymnasium.utils import seeding
from vizdoom.gymnasium_wrapper.base_gymnasium_env import VizdoomEnv

from doom_hrl_envs.actions import DOOM_ACTIONS
from doom_hrl_envs.benchmarks.speed.racing import Runner
from doom_hrl_envs.doom.engine import START_TIC
from doom_hrl_envs.doom.game import Rules, draw_episode
from doom_hrl_envs.doom.maps import shared_resources
from doom_hrl_envs.doom.wad import Lump, wad_bytes


def write_config(folder: Path, rules: Rules) -> Path:
    """A ViZDoom config and WAD for the first of the rules' maps."""
    lumps = [Lump("MAP01", b""), *rules.maps[0].lumps(), *shared_resources()]
    (folder / "map.wad").write_bytes(wad_bytes(lumps))
    settings = {
        "doom_scenario_path": "map.wad",
        "doom_map": "map01",
        "doom_skill": rules.skill,
        "episode_start_time": START_TIC,
        "episode_timeout": rules.tic_limit,
        "screen_resolution": "RES_{}X{}".format(*rules.resolution),
        "screen_format": "RGB24",
        "render_hud": "false",
        "render_messages": "false",
        "window_visible": "false",
        "available_buttons": f"{{ {' '.join(DOOM_ACTIONS.buttons).upper()} }}",
        "available_game_variables": "{ HEALTH ARMOR SELECTED_WEAPON_AMMO SELECTED_WEAPON }",
    }
    (folder / "map.cfg").write_text(
        "".join(f"{key} = {value}\n" for key, value in settings.items())
    )
    return folder / "map.cfg"


class StockEnv(VizdoomEnv):
    """ViZDoom's own Gymnasium env. Only its seeding is ours, so both play the same episodes."""

    def __init__(self, config: Path, rules: Rules) -> None:
        super().__init__(str(config), rules.frame_skip)
        self._maps, self._rng = rules.maps, np.random.default_rng()

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self._rng = self._rng if seed is None else seeding.np_random(seed)[0]
        engine_seed = draw_episode(self._maps, self._rng, None)[1]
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


def envpool_runner(config: Path, rules: Rules, count: int, steps: int) -> Runner | None:
    """None unless EnvPool is installed."""
    if importlib.util.find_spec("envpool") is None:
        return None
    import envpool

    envs = envpool.make_gymnasium(
        "VizdoomCustom-v1",
        num_envs=count,
        cfg_path=str(config),
        wad_path=str(config.with_suffix(".wad")),
        frame_skip=rules.frame_skip,
        img_width=rules.resolution[0],
        img_height=rules.resolution[1],
        stack_num=1,
        use_combined_action=True,
        max_episode_steps=rules.tic_limit // rules.frame_skip,
    )
    rng = np.random.default_rng(0)
    envs.reset()

    def run() -> int:
        for actions in rng.integers(envs.action_space.n, size=(steps, count)):
            envs.step(actions)
        return steps * count

    return run
