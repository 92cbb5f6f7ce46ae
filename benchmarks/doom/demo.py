"""One episode as a video: the view beside the map, with the route so far."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

from doom_hrl_envs.agents.privileged import PrivilegedAgent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.batching import unbatch
from doom_hrl_envs.benchmarks.video import write_video
from doom_hrl_envs.doom import engine
from doom_hrl_envs.doom.game import Moment
from doom_hrl_envs.doom.geometry import geometry_of
from doom_hrl_envs.doom.picture import COLOURS, MapPicture
from doom_hrl_envs.registration import SKETCH_ID
from doom_hrl_envs.wrappers.vector import Awareness

_VIEW, _MAP = (640, 480), (480, 480)
_LAST_FRAME_SECONDS = 1.5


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
    agent: Agent, env_id: str, *, seed: int, game_map: int | str, overlay: bool, **arguments: Any
) -> Iterator[tuple[np.ndarray, dict[str, Any]]]:
    if isinstance(agent, PrivilegedAgent):
        # It never looks at the screen, so the video may as well be sharp.
        arguments["resolution"] = _VIEW
    bare: Any = gym.make_vec(
        env_id, 1, render_mode="rgb_array", autoreset_mode="disabled", **arguments
    )
    with contextlib.closing(bare):
        shown, panel = bare, None
        if env_id != SKETCH_ID:
            bare.games[0].request("pose")
            shown, panel = (
                Awareness(bare, overlay=True) if overlay else bare,
                _MapPanel(bare.rules.skill),
            )
        envs = agent.attach(shown)
        observations, infos = envs.reset(seed=seed, options={"map": game_map})
        agent.begin(0, seed)
        while True:
            frame = shown.render()[0]
            if panel:
                view = Image.fromarray(frame).resize(_VIEW, Image.Resampling.NEAREST)
                frame = np.hstack([np.asarray(view), panel.draw(bare.games[0].moment)])
            yield frame, unbatch(infos, 0)
            if infos["outcome"][0] != "running":
                return
            observations, _, _, _, infos = envs.step(agent.act(observations, infos))


class _MapPanel:
    def __init__(self, skill: int) -> None:
        self._skill = skill

    def draw(self, now: Moment) -> np.ndarray:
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
