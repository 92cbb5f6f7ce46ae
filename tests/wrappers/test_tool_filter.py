import numpy as np

from doom_hrl_envs.signals.layout import DOOR, ENEMY
from doom_hrl_envs.wrappers.perception.tool_filter import (
    TOOL_TIMERS,
    drop_false_tools,
    reset_timers,
)


def kept(*steps):
    """Whether each step's box stays. A step is (kind, distance, use is pressed, looks blocked)."""
    tool_timers, answers = np.zeros(1, TOOL_TIMERS)[0], []
    reset_timers(tool_timers)
    for kind, distance, *clues in steps:
        found = np.array([[kind, 0, 0, 160, 120, 0.9, 0]], np.float32)
        has_dropped = drop_false_tools(tool_timers, found, np.float32([distance]), 4, *clues)
        assert has_dropped == (found[0, -1] != 0)
        answers.append(not has_dropped)
    return answers


ELSEWHERE = [(ENEMY, 20, False, True)] * 10


def test_a_touched_door_needs_an_approach_or_the_classifiers_word():
    assert all(kept(*ELSEWHERE))
    assert not kept(*ELSEWHERE, (DOOR, 20, False, True))[-1]
    assert kept(*ELSEWHERE, (DOOR, 20, False, False))[-1]
    assert all(kept(*ELSEWHERE, (DOOR, 100, False, True), (DOOR, 20, False, True)))


def test_a_door_that_does_not_open_is_a_wall_until_the_player_looks_away():
    waiting, using = (DOOR, 20, False, False), (DOOR, 20, True, False)
    assert all(kept(*[waiting] * 40))
    assert kept(waiting, using, *[waiting] * 13) == [True] * 13 + [False] * 2
    assert kept(waiting, using, *[waiting] * 13, *ELSEWHERE, waiting)[-1]
