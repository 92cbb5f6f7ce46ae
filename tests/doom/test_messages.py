"""The text that a locked door or a secret leaves across the view."""

import numpy as np
import pytest

from doom_hrl_envs.agents.perception.lock_messages import MESSAGE_ROWS, add_messages, lock_messages
from doom_hrl_envs.core.actions import DOOM_ACTIONS

KEYS = [(kind, 100, 128, 0) for kind in (5, 6, 13)]
# In the order of `lock_messages`: blue, red, yellow, and all three.
DOORS = (32, 33, 34, 15334)
SECRET = 9  # a sector's special
FORWARD = DOOM_ACTIONS.press("move_forward")
IDLE, LEFT, USE = (DOOM_ACTIONS.press(*names) for names in ([], ["turn_left"], ["use"]))


def has_message(frame):
    letters = (235, 219, 87)
    return (frame[MESSAGE_ROWS] == letters).all(2).sum() > 50


def frames(env, actions):
    first = env.reset(seed=0)[0]["screen"]
    return np.stack([first, *(env.step(action)[0]["screen"] for action in actions)])


@pytest.mark.parametrize("number", range(len(DOORS)))
def test_quest_v0_keeps_the_text_that_training_lays_over_its_frames(make, corridor, number):
    path, actions = corridor(*KEYS, door=DOORS[number], start=(980, 128, 0)), [USE] + [LEFT] * 40
    written = frames(make("Quest", maps=path), actions)
    clean = frames(make("Quest", maps=path, messages=False), actions)
    assert [has_message(frame) for frame in written] == [False] + [True] * 41
    assert not any(map(has_message, clean))
    text = lock_messages()[number]
    np.copyto(clean[1:, MESSAGE_ROWS], text[..., :3], where=text[..., 3:] > 0)
    assert np.array_equal(written, clean)


@pytest.mark.parametrize("name", ["Quest1", "Quest2", "Quest3", "Freedoom"])
def test_the_other_quests_show_none_in_any_tic_or_episode(make, corridor, name):
    env = make(name, maps=corridor(*KEYS, door=DOORS[0], start=(980, 128, 0)), frame_skip=1)
    for _ in range(2):
        assert not any(map(has_message, frames(env, [USE, IDLE] * 4)))
    env.unwrapped.set_state(env.unwrapped.get_state())
    assert not any(has_message(env.step(action)[0]["screen"]) for action in [USE, IDLE] * 4)


def test_a_message_ends_with_its_episode(make, corridor):
    env = make("Quest", maps=corridor(*KEYS, door=DOORS[0], start=(980, 128, 0)))
    before = frames(env, [IDLE])
    assert has_message(frames(env, [USE])[-1])
    assert np.array_equal(frames(env, [IDLE]), before)


def test_a_state_saved_with_messages_opens_only_with_them(make, corridor):
    path = corridor(*KEYS, door=DOORS[0], start=(980, 128, 0))
    written, clean = make("Quest", maps=path), make("Quest", maps=path, messages=False)
    frames(written, [USE, IDLE])
    clean.reset(seed=0)
    state = written.unwrapped.get_state()
    # Release b4c0607 does not store the setting.
    released = state | {"rules": {k: v for k, v in state["rules"].items() if k != "messages"}}
    for saved in (state, released):
        with pytest.raises(ValueError, match="messages = True, and this env has False"):
            clean.unwrapped.set_state(saved)
        written.unwrapped.set_state(saved)
        assert has_message(written.step(LEFT)[0]["screen"])


def test_a_secret_leaves_text_only_with_messages(make, corridor):
    path = corridor(door=0, hurts=SECRET, start=(990, 128, 0))
    actions = [FORWARD] * 6 + [LEFT] * 60
    written, clean = (frames(make(maps=path, messages=on), actions) for on in (True, False))
    rows = (written != clean).any((2, 3))
    assert not rows[0].any() and 0 < rows[-1].sum() < 20


def test_training_writes_on_its_share_of_the_frames():
    blank = np.zeros((400, 120, 160, 3), np.uint8)
    add_messages(blank, 0.25, np.random.default_rng(0))
    assert np.mean([has_message(frame) for frame in blank]) == pytest.approx(0.25, abs=0.06)
    assert len({frame.tobytes() for frame in blank}) == 1 + len(DOORS)
