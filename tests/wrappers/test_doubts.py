import numpy as np

from doom_hrl_envs.signals.layout import DOOR, ENEMY
from doom_hrl_envs.wrappers.perception.doubts import DOUBTS, forget_doubts, strike_false_tools


def kept(*steps):
    """Whether each step's box stays. A step is (kind, distance, use is pressed, looks blocked)."""
    doubts, answers = np.zeros(1, DOUBTS)[0], []
    forget_doubts(doubts)
    for kind, distance, *clues in steps:
        found = np.array([[kind, 0, 0, 160, 120, 0.9, 0]], np.float32)
        has_struck = strike_false_tools(doubts, found, np.float32([distance]), 0, 4, *clues)
        assert has_struck == (found[0, -1] != 0)
        answers.append(not has_struck)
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
