"""What `stardoom demo` and `play` do for the MOBA."""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from doom_hrl_envs.agents.policies.moba_opponent import load_any_opponent
from doom_hrl_envs.agents.protocol import Agent
from doom_hrl_envs.benchmarks.demos import moba_keyboard
from doom_hrl_envs.benchmarks.demos.filming import Shoot
from doom_hrl_envs.benchmarks.video import write_video
from doom_hrl_envs.core.window import Window
from doom_hrl_envs.moba.catalog import Hero
from doom_hrl_envs.moba.drawing import draw_match
from doom_hrl_envs.moba.opponents import load_opponent
from doom_hrl_envs.moba.rulebook import load_rules
from doom_hrl_envs.moba.screen import FRAMES_PER_STEP, RENDER_FPS
from doom_hrl_envs.moba.simulator import Setup, Simulator, match_seed
from doom_hrl_envs.moba.state import OUTCOMES
from doom_hrl_envs.moba.versions import BY_ID

DEMO_SPEED, VERDICT_SECONDS = 4, 2


def demo(
    agent: Agent,
    env: str,
    *,
    out: Path,
    opponent: Any,
    seed: int,
    hero: Hero | None = None,
    opponent_hero: Hero | None = None,
) -> dict[str, Any]:
    """Write one match as a video at four times its speed, with the agent as blue."""
    arguments: dict[str, Any] = {"hero": hero, "opponent_hero": opponent_hero, "side": "blue"}
    arguments |= {"opponent": load_any_opponent(opponent)}
    fps = RENDER_FPS * DEMO_SPEED
    with Shoot(agent, env, arguments) as shoot, write_video(out, fps) as add_frame:

        def film() -> None:
            image = Image.fromarray(shoot.camera.render()[0])
            shoot.draw_option(image)
            add_frame(shoot.beside_own_map(np.asarray(image)))

        info = shoot.play(seed, None, film)
        for _ in range(fps * VERDICT_SECONDS - 1):
            film()
    return info


def play(
    env: str,
    *,
    opponent: str,
    seed: int | None,
    hero: Hero | None = None,
    opponent_hero: Hero | None = None,
) -> None:
    """A person plays blue for one match, and sees only what blue sees."""
    other = load_opponent(load_any_opponent(opponent), is_batched=False)
    game = Simulator(1, other, rulebook=load_rules(version=BY_ID[env].number))
    game.start(0, match_seed(seed, np.random.default_rng()), Setup.of(hero, opponent_hero, "blue"))
    observations, reports = game.look()
    (match, extras), fps = game.scene(0), RENDER_FPS * FRAMES_PER_STEP
    with contextlib.closing(Window("StarMOBA", fps)) as window:
        print(moba_keyboard.HELP + moba_keyboard.NEW_HELP * (extras is not None))
        while not window.closed and not match["over"]:
            action = moba_keyboard.keys_to_action(window.keys(), observations[0])
            observations, reports = game.step(action)
            for frame in range(FRAMES_PER_STEP):
                window.show(draw_match(match, extras, 0, (frame + 1) / FRAMES_PER_STEP))
        ending = draw_match(match, extras)
        for _ in range(fps * VERDICT_SECONDS):
            window.show(ending)
    last = reports[0]
    outcome = OUTCOMES[last["outcome"]] if match["over"] else "quit"
    print(
        f"{outcome} after {last['seconds']:.0f} s; kills {last['kills']}, deaths {last['deaths']}"
    )
