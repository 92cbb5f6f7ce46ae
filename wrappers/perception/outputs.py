"""What the vision network's outputs mean. Its training and its use share this."""

import math
from typing import Any, NamedTuple

from doom_hrl_envs.signals import layout
from doom_hrl_envs.wrappers.perception.frames import HEIGHT, WIDTH

FORMAT, VERSION = "stardoom-vision", 1
# Things are found on a grid with a cell for every 4 x 4 pixels.
CELL = 4
ROWS, COLUMNS = HEIGHT // CELL, WIDTH // CELL
# The kinds in each family. A family has one score, so a doubt between its kinds hides nothing.
FAMILIES = (
    (layout.ENEMY,),
    (layout.HEALTH, layout.WEAPON, layout.SUPPLY, layout.KEY),
    (layout.BARREL,),
    (layout.PROJECTILE,),
    (layout.DOOR, layout.LOCK),
    (layout.SWITCH, layout.LEVER),
    (layout.SIGN,),
)
ENEMIES, ITEMS, BARRELS, PROJECTILES, DOORS, SWITCHES, SIGNS = range(len(FAMILIES))
# A cell's channels are the families' scores, and then these. A body and a wall's face each have
# six measures: the way from the cell to the box's four sides and to the thing's middle, each as
# asinh(pixels / CELL), and log(distance ahead / USUAL_DISTANCE).
MEASURES, KEYS = 6, 3
BODY = len(FAMILIES)
FACE = BODY + MEASURES
ENEMY_KIND = FACE + MEASURES
ITEM_KIND = ENEMY_KIND + len(layout.ENEMY_KINDS)
LOCK_KEYS = ITEM_KIND + len(FAMILIES[ITEMS])
IS_LEVER = LOCK_KEYS + KEYS
# In the same terms as a measure's distance.
DEPTH = IS_LEVER + 1
CHANNELS = DEPTH + 1
USUAL_DISTANCE = 200.0
LOG_USUAL_DISTANCE = math.log(USUAL_DISTANCE)
# A ray's channels: its entry of `free`; a logit and the nearness of hurting floor; a gate's logit.
FREE, HAS_HAZARD, HAZARD_NEARNESS, IS_GATE = range(4)
# The frame's logits: whether walking forward is a wall dash, and whether the floor here hurts.
IS_BLOCKED, ON_HAZARD = range(2)


class Outputs(NamedTuple):
    """As arrays or as tensors."""

    cells: Any  # [N, CHANNELS, ROWS, COLUMNS]
    rays: Any  # [N, 4, RAYS]
    whole: Any  # [N, 2]
