"""One episode as a video: the view beside the map, with the route so far."""

import contextlib
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from doom_hrl_envs.agents.protocol import Agent, wrappers_of
from doom_hrl_envs.agents.scripted.privileged import PrivilegedAgent
from doom_hrl_envs.agents.starnet.agent import StarNetAgent
from doom_hrl_envs.benchmarks.demos.filming import Shoot
from doom_hrl_envs.benchmarks.demos.map_kernels import compiling_aside
from doom_hrl_envs.benchmarks.evaluation.traces import bare_env, games_of
from doom_hrl_envs.benchmarks.video import write_video
from doom_hrl_envs.core.errors import InputError
from doom_hrl_envs.core.registration import SKETCH_ID
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.env import current
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level.geometry import geometry_of
from doom_hrl_envs.doom.level.picture import COLOURS, MapPicture
from doom_hrl_envs.signals.rewards import WORKERS
from doom_hrl_envs.wrappers import Awareness, vector
from doom_hrl_envs.wrappers.offers import layers

_VIEW, _MAP = (640, 480), (480, 480)
_LAST_FRAME_SECONDS = 1.5
_LIT, _UNLIT = ((255, 214, 90), (20, 20, 20)), ((0, 0, 0, 150), (150, 150, 150))


def demo(
    agent: Agent,
    env_id: str,
    *,
    out: Path,
    seed: int,
    game_map: int | str,
    overlay: bool | None,
    **arguments: Any,
) -> dict[str, Any]:
    """Returns the episode's last `info`. `arguments` go to the env."""
    fps = engine.TICS_PER_SECOND / 4
    with contextlib.ExitStack() as stack:
        add_frame = stack.enter_context(write_video(out, fps))
        if env_id == SKETCH_ID:
            shoot = stack.enter_context(Shoot(agent, env_id, arguments))
            draw = _sketch_painter(shoot)
        else:
            wait = stack.enter_context(compiling_aside())
            shoot = stack.enter_context(_engine_shoot(agent, env_id, overlay, arguments))
            draw = _engine_painter(shoot, overlay is not False, wait)
        info = shoot.play(seed, {"map": game_map}, lambda: add_frame(shoot.beside_own_map(draw())))
        last = shoot.beside_own_map(draw())
        for _ in range(round(_LAST_FRAME_SECONDS * fps)):
            add_frame(last)
    return info


def _engine_shoot(agent: Agent, env_id: str, overlay: bool | None, arguments: Any) -> Shoot:
    """The overlay shows the agent's own awareness, if it has any, and else the engine's."""
    if isinstance(agent, PrivilegedAgent):
        # It never looks at the screen, so the video may as well be sharp.
        arguments = arguments | {"resolution": _VIEW}
    shoot = Shoot(agent, env_id, arguments)
    if not overlay or _awareness_in(shoot.envs):
        return shoot
    with shoot:
        if wrappers_of(agent):
            raise InputError("--overlay needs Awareness among this agent's wrappers")
    return Shoot(agent, env_id, arguments, vector.Awareness)


def _awareness_in(envs: Any) -> Any:
    kinds = (Awareness, vector.Awareness)
    return next((layer for layer in layers(envs) if isinstance(layer, kinds)), None)


def _sketch_painter(shoot: Shoot) -> Callable[[], np.ndarray]:
    def draw() -> np.ndarray:
        image = Image.fromarray(shoot.camera.render()[0])
        shoot.draw_option(image, top=image.height - 36)
        return np.asarray(image)

    return draw


def _engine_painter(
    shoot: Shoot, overlay: bool, wait: Callable[[], object]
) -> Callable[[], np.ndarray]:
    (game,) = games_of(shoot.camera)
    # For the map beside the view; no agent is given it.
    game.request("pose")
    panel = _MapPanel(bare_env(shoot.camera).settings.skill, wait)
    if source := overlay and _awareness_in(shoot.envs):
        source.sensing = dataclasses.replace(source.sensing, overlay=True)

    def draw() -> np.ndarray:
        frame = np.asarray((source or shoot.camera).render())
        view = Image.fromarray(frame.reshape(frame.shape[-3:]))
        view = view.resize(_VIEW, Image.Resampling.NEAREST)
        if not isinstance(shoot.agent, StarNetAgent):
            shoot.draw_option(view)
        elif overlay:
            _draw_workers(view, shoot.label.split("+") + ["guard"] * int(shoot.infos["guarded"][0]))
        # StarNet's options change too often for its route to show them.
        colour = "white" if isinstance(shoot.agent, StarNetAgent) else shoot.colour
        return np.hstack([np.asarray(view), panel.draw(current(game), colour)])

    return draw


def _draw_workers(view: Image.Image, active: list[str]) -> None:
    draw = ImageDraw.Draw(view, "RGBA")
    for place, name in enumerate((*WORKERS, "guard")):
        left, (fill, ink) = 8 + 84 * place, _LIT if name in active else _UNLIT
        draw.rounded_rectangle((left, 8, left + 78, 32), 5, fill)
        draw.text((left + 39, 20), name, ink, anchor="mm", font_size=15)


class _MapPanel:
    def __init__(self, skill: int, wait_for_kernels: Callable[[], object]) -> None:
        self._skill, self._wait = skill, wait_for_kernels

    def draw(self, now: GameState, colour: Any) -> np.ndarray:
        """`colour` is that of the step which starts here."""
        place = now.variables[engine.X : engine.Y + 1]
        if now.is_fresh:
            self._wait()
            self._picture = MapPicture(geometry_of(now.game_map), *_MAP)
            self._route, self._pen = self._picture.overview(self._skill)
        else:
            self._picture.trail(self._pen, [self._place, place], self._colour)
        self._place: list[float] = place
        self._colour: Any = colour
        image = self._route.copy()
        draw = ImageDraw.Draw(image)
        self._picture.arrow(draw, place[0], place[1], now.variables[engine.ANGLE], COLOURS["route"])
        text = f"{now.game_map.name}   {now.tic / engine.TICS_PER_SECOND:.1f} s"
        text += f"   health {now.status()[0]:.0f}   kills {now.kills}"
        text += "" if now.outcome == "running" else f"   {now.outcome}"
        draw.text((8, 6), text, fill=COLOURS["route"], font_size=16)
        return np.asarray(image)
