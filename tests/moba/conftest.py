import numpy as np
import pytest

from doom_hrl_envs.moba import MOBA_ACTIONS, named
from doom_hrl_envs.moba.rulebook import load_rules
from doom_hrl_envs.moba.simulator import Setup, Simulator
from doom_hrl_envs.moba.state import HERO, TERMS, TICK, UNIT_KINDS


class Scene:
    """A match with no waves and no regeneration, whose pieces a test puts where it needs them."""

    def __init__(self, blue="kestrel", red="kestrel", version=0, **rules):
        self.game = Simulator(1, None, rulebook=load_rules(version=version))
        self.layout = self.game.version.actions
        self.rules = self.game.rulebook[0]
        quiet = dict.fromkeys(("health_regeneration", "mana_regeneration", "gold_per_second"), 0)
        for name, value in ({"first_wave": 1e5} | quiet | rules).items():
            self.rules[name] = value
        self.game.start(0, 0, Setup.of(blue, red, "blue"))
        self.match, self.extras = self.game.scene(0)
        self.blue, self.red = self.match["teams"]
        self.hero, self.enemy = self.blue["units"][HERO], self.red["units"][HERO]

    def place(self, blue=None, red=None):
        for hero, spot in ((self.hero, blue), (self.enemy, red)):
            if spot is not None:
                hero["x"], hero["y"] = spot
        return self.step()

    def minion(self, team, x, y=0, kind="melee", **fields):
        """A minion that neither moves nor does harm, unless `fields` gives it speed or attack."""
        unit, number = team["units"][team["slots_used"]], UNIT_KINDS.index(kind)
        team["slots_used"] += 1
        spec = self.rules["units"][number]
        values = {key: spec[key] for key in ("health", "reach", "period", "radius", "sight")}
        values |= {"alive": True, "kind": number, "target": -1, "x": x, "y": y}
        for key, value in (values | {"max_health": spec["health"]} | fields).items():
            unit[key] = value
        return unit

    def step(self, blue="", red="", times=1):
        buttons = np.stack([self.layout.press(*side.split()) for side in (blue, red)])
        for _ in range(times):
            self.observations, self.reports = self.game.step(buttons)
        return self

    def wait(self, seconds):
        return self.step(times=round(seconds / TICK))

    def unlock(self):
        """Blue reaches the level of its third skill."""
        self.blue["level"] = 3
        return self.step()

    @property
    def view(self):
        return named(self.observations[0])

    def can(self, button):
        return self.game.action_masks()[0, 2 * self.layout.buttons.index(button) + 1]

    def term(self, name, side=0):
        return self.reports[side]["terms"][TERMS.index(name)]


@pytest.fixture
def scene():
    return Scene


@pytest.fixture
def random_actions():
    """Random choices that lean forward, so that the heroes meet and fight."""

    def draw(rng, *batch):
        sizes = [len(subspace.choices) for subspace in MOBA_ACTIONS.subspaces]
        choices = rng.integers(sizes, size=(*batch, len(sizes)))
        forward = 3
        choices[..., 1] = np.where(rng.random(batch) < 0.4, forward, choices[..., 1])
        return MOBA_ACTIONS.to_buttons(choices)

    return draw
