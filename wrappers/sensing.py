"""What the single and the vector `Awareness` share: their options, spaces and checks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from doom_hrl_envs import checks
from doom_hrl_envs.doom.game import Game, Moment
from doom_hrl_envs.signals import layout
from doom_hrl_envs.signals.sensor import PRIVILEGES, Sensor
from doom_hrl_envs.wrappers.stack import observation_keys, single_observation_space


@dataclass(frozen=True)
class Sensing:
    source: str
    depth: bool
    exit_labels: bool
    depth_image: bool
    screen: bool
    overlay: bool

    def __post_init__(self) -> None:
        checks.one_of("source", self.source, ["engine"])
        for name in ("depth", "exit_labels", "depth_image", "screen", "overlay"):
            checks.one_of(name, getattr(self, name), (True, False))
        if self.depth_image and not self.depth:
            raise ValueError("depth_image=True needs depth=True")

    def observation_space(self, env: Any) -> spaces.Dict:
        """One env's space inside the wrapper. Refuses an env that it cannot wrap."""
        if "awareness" in observation_keys(env):
            raise TypeError(
                "this env already observes awareness, so leave Awareness out; the sketch takes "
                "depth and exit_labels as its own arguments"
            )
        if not (hasattr(env.unwrapped, "game") or hasattr(env.unwrapped, "games")):
            raise TypeError(
                f"Awareness needs a Doom env from gym.make or gym.make_vec; got {env.unwrapped}"
            )
        if not observation_keys(env):
            raise TypeError("Awareness needs the env's Dict observation; put it inside PixelView")
        width, height = env.unwrapped.rules.resolution
        if 3 * width != 4 * height:
            raise ValueError(f"Awareness needs a 4:3 resolution; got {(width, height)}")
        parts = dict(single_observation_space(env).spaces) | {"awareness": layout.space()}
        if self.depth_image:
            parts["depth"] = spaces.Box(0, 255, (height, width, 1), np.uint8)
        if not self.screen:
            parts.pop("screen", None)
        return spaces.Dict(parts)

    def sensor_for(self, game: Game) -> Sensor:
        game.request(*PRIVILEGES)
        return Sensor(self.depth, self.exit_labels)

    def observation(self, inner: dict[str, Any], vectors: np.ndarray, depth: Any) -> dict[str, Any]:
        """One observation or a batch. `depth` is used only with `depth_image`."""
        observation = inner | {"awareness": vectors}
        if self.depth_image:
            observation["depth"] = np.array(depth)[..., None]
        if not self.screen:
            observation.pop("screen", None)
        return observation

    def depth_of(self, moment: Moment) -> np.ndarray | None:
        return moment.state.depth_buffer if self.depth_image else None
