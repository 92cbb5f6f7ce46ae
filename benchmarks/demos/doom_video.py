"""One episode as a video: the view beside the map, with the route so far."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image, ImageDraw

from doom_hrl_envs.agents.policies.aware import AwareAgent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.agents.scripted.privileged import PrivilegedAgent
from doom_hrl_envs.agents.starnet.agent import StarNetAgent
from doom_hrl_envs.benchmarks.video import write_video
from doom_hrl_envs.core.batching import unbatch
from doom_hrl_envs.core.registration import SKETCH_ID
from doom_hrl_envs.doom.engine import engine
from doom_hrl_envs.doom.game_state import GameState
from doom_hrl_envs.doom.level.geometry import geometry_of
from doom_hrl_envs.doom.level.picture import COLOURS, MapPicture
from doom_hrl_envs.signals.rewards import WORKERS
from doom_hrl_envs.wrappers.vector import Awareness
from doom_hrl_envs.wrappers.workers import members_of

_VIEW, _MAP = (640, 480), (480, 480)
_LAST_FRAME_SECONDS = 1.5
_LIT, _UNLIT = ((255, 214, 90), (20, 20, 20)), ((0, 0, 0, 150), (150, 150, 150))


def demo(agent: Agent, env_id: str, *, out: Path, **episode: Any) -> dict[str, Any]:
    """Returns the episode's last `info`. `episode` is as for `frames`."""
    fps = engine.TICS_PER_SECOND / 4
    with write_video(out, fps) as add_frame:
        for frame, info in frames(agent, env_id, **episode):  # noqa: B007
            add_frame(frame)
        for _ in range(round(_LAST_FRAME_SECONDS * fps)):
            add_frame(frame)
    return info


def frames(
    agent: Agent,
    env_id: str,
    *,
    seed: int,
    game_map: int | str,
    overlay: bool | None,
    **arguments: Any,
) -> Iterator[tuple[np.ndarray, dict[str, Any]]]:
    """The overlay shows the agent's own awareness, if it has any, and else the engine's."""
    if isinstance(agent, PrivilegedAgent):
        # It never looks at the screen, so the video may as well be sharp.
        arguments["resolution"] = _VIEW
    bare: Any = gym.make_vec(
        env_id, 1, render_mode="rgb_array", autoreset_mode="disabled", **arguments
    )
    with contextlib.closing(bare):
        envs: Any = bare
        panel = None
        if env_id != SKETCH_ID:
            # For the map beside the view; no agent is given it.
            bare.games[0].request("pose")
            panel = _MapPanel(bare.settings.skill)
            if isinstance(agent, AwareAgent):
                envs = Awareness(bare, **agent.sensing, overlay=overlay is not False)
            elif overlay:
                envs = Awareness(bare, overlay=True)
        envs = agent.attach(envs)
        observations, infos = envs.reset(seed=seed, options={"map": game_map})
        agent.begin(0, seed)
        while True:
            frame = np.asarray(envs.render())[0]
            if panel:
                view = Image.fromarray(frame).resize(_VIEW, Image.Resampling.NEAREST)
                if isinstance(agent, StarNetAgent) and overlay is not False:
                    _draw_workers(view, unbatch(infos, 0))
                frame = np.hstack([np.asarray(view), panel.draw(bare.games[0].state)])
            yield frame, unbatch(infos, 0)
            if infos["outcome"][0] != "running":
                return
            observations, _, _, _, infos = envs.step(agent.act(observations, infos))


def _draw_workers(view: Image.Image, info: dict[str, Any]) -> None:
    """Lights up those that acted in the step that led to this frame."""
    draw = ImageDraw.Draw(view, "RGBA")
    active = [*members_of(info["option"]["index"], len(WORKERS)), info["guarded"]]
    for place, (name, is_active) in enumerate(zip((*WORKERS, "guard"), active, strict=True)):
        left, (fill, ink) = 8 + 84 * place, _LIT if is_active else _UNLIT
        draw.rounded_rectangle((left, 8, left + 78, 32), 5, fill)
        draw.text((left + 39, 20), name, ink, anchor="mm", font_size=15)


class _MapPanel:
    def __init__(self, skill: int) -> None:
        self._skill = skill

    def draw(self, now: GameState) -> np.ndarray:
        if now.is_fresh:
            self._picture = MapPicture(geometry_of(now.game_map), *_MAP)
            self._route: list[list[float]] = []
        x, y = now.variables[engine.X : engine.Y + 1]
        self._route.append([x, y])
        image, draw = self._picture.overview(self._skill)
        self._picture.trail(draw, self._route, COLOURS["route"])
        self._picture.arrow(draw, x, y, now.variables[engine.ANGLE], COLOURS["route"])
        text = f"{now.game_map.name}   {now.tic / engine.TICS_PER_SECOND:.1f} s"
        text += f"   health {now.status()[0]:.0f}   kills {now.kills}"
        text += "" if now.outcome == "running" else f"   {now.outcome}"
        draw.text((8, 6), text, fill=COLOURS["route"], font_size=16)
        return np.asarray(image)
