"""The MOBA's buttons."""

from doom_hrl_envs.core.actions import ActionLayout, Subspace

LISTED_MINIONS = 6

MOBA_ACTIONS = ActionLayout(
    (
        Subspace("what", (("attack", "skill_1", "skill_2", "skill_3", "heal", "recall"),)),
        Subspace("move", (("move_forward", "move_back"), ("move_left", "move_right"))),
        Subspace("aim_direction", (("aim_forward", "aim_back"), ("aim_left", "aim_right"))),
        Subspace("aim_distance", (("aim_2m", "aim_4m", "aim_8m"),)),
        Subspace(
            "target",
            (
                (
                    "target_hero",
                    "target_building",
                    *(f"target_minion_{n + 1}" for n in range(LISTED_MINIONS)),
                    "target_self",
                ),
            ),
        ),
    )
)
BUILDS = ("own", "attack", "magic", "defence")
MOBA_ACTIONS_V1 = ActionLayout(
    (
        *MOBA_ACTIONS.subspaces[:-1],
        Subspace("target", ((*MOBA_ACTIONS.subspaces[-1].buttons, "target_monster"),)),
        Subspace("build", (tuple(f"build_{name}" for name in BUILDS),)),
    )
)

_at = MOBA_ACTIONS_V1.buttons.index
BUTTONS = len(MOBA_ACTIONS.buttons)
NEW_BUTTONS = len(MOBA_ACTIONS_V1.buttons) - BUTTONS
NOTHING = -1
ATTACK, SKILL, HEAL, RECALL = _at("attack"), _at("skill_1"), _at("heal"), _at("recall")
# Each is the first of four buttons: forward, back, left, right.
MOVE, AIM = _at("move_forward"), _at("aim_forward")
AIM_DISTANCE = _at("aim_2m")
TARGET_HERO, TARGET_BUILDING = _at("target_hero"), _at("target_building")
TARGET_MINION, TARGET_SELF = _at("target_minion_1"), _at("target_self")
TARGET_MONSTER, BUILD = _at("target_monster"), _at("build_own")
