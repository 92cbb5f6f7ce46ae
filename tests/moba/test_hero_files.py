import json
import tomllib

import numpy as np
import pytest

from doom_hrl_envs.moba.catalog import read_hero
from doom_hrl_envs.moba.data_files import DATA
from doom_hrl_envs.moba.env import MobaEnv

KESTREL = (DATA / "kestrel.toml").read_text()


def edited(folder, *changes):
    text = KESTREL
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    path = folder / "my hero.toml"
    path.write_text(text)
    return path


def test_a_users_hero_plays_and_the_bots_play_it(tmp_path):
    path = edited(tmp_path, ('"kestrel"', '"Giant"'), ("health = 860", "health = 3000"))
    env = MobaEnv(hero=str(path), opponent_hero=path, opponent="hard")
    _, info = env.reset(seed=0)
    assert (info["hero"], info["opponent_hero"]) == ("giant", "giant")
    while info["outcome"] == "running":
        *_, info = env.step(np.zeros(26))
    assert info["outcome"] == "loss"


def test_the_most_extreme_hero_stays_inside_the_observation_space(tmp_path, random_actions):
    path = edited(
        tmp_path,
        ("health = 860, mana = 300", "health = 10000, mana = 1"),
        ("attack = 52", "attack = 1000"),
        ("attack_speed = 0.9, speed = 3.5", "attack_speed = 4, speed = 10"),
        ("mana = 40", "mana = 10000"),
        ("mana = 30\nrange = 3\nspeed = 12", "mana = 0\nrange = 30\nspeed = 100"),
    )
    env = MobaEnv(hero=path, opponent_hero=path)
    env.reset(seed=0)
    for action in random_actions(np.random.default_rng(0), 1000):
        observation, _, terminated, _, _ = env.step(action)
        assert observation in env.observation_space
        if terminated:
            env.reset()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("bom.toml", KESTREL.encode("utf-8-sig")),
        ("notepad.txt", KESTREL.replace("\n", "\r\n").encode("utf-16")),
        ("SHOUTED.TOML", KESTREL.upper().replace("TRUE", "true").encode()),
        ("legacy.toml", ("# café\n" + KESTREL).encode("cp1252")),
        ("hero.JSON", json.dumps(tomllib.loads(KESTREL)).encode("utf-8-sig")),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert read_hero(tmp_path / name) == read_hero(DATA / "kestrel.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2\nwings = 2", "version must be 1"),
        ("version = 1", "", "version is missing"),
        ('"marksman"', '"tank"', "role must be one of 'marksman', 'mage', 'fighter', 'assassin'"),
        ('role = "marksman"', "", "role is missing; choose from marksman"),
        ('"kestrel"', '""', "name must be 1 to 24"),
        ("health = 860", "helth = 860", "base.helth is unknown; choose from health, mana"),
        ("health = 860", "health = 0", "base.health must be a number from 1 to 10000"),
        ("health = 860", "health = nan", "base.health must be a number"),
        ("health = 860", 'health = "860"', "base.health must be a number"),
        ("reach = 5", "reach = 5\nREACH = 6", "reach is given twice"),
        ('"boots"', '"hat"', "items must be one of 'sword', 'bow'"),
        ('"boots"', '"boots", "bow"', "items must be a list of 0 to 16 entries; got 17"),
        ('"rhythm"', '"luck"', "passive.kind must be one of 'rhythm'"),
        ('"dash"', '"jump"', r"skills\[2\].kind must be one of 'projectile', 'area', 'dash'"),
        ("range = 3", "range = 0", r"skills\[2\].range must be above 0"),
        ("range = 3", "range = 3\nstun = 1", r"skills\[2\].stun needs damage"),
        ("[1, 2, 3]", "[1, 4]", "combo.order must be a whole number from 1 to 3"),
        ("[1, 2, 3]", "[1, 2]", "end with one that does damage"),
        (
            "[[skills]]",
            '[[skills]]\nkind = "area"\ncooldown = 1\n[[skills]]',
            "skills must be a list of 3 entries; got 4",
        ),
        ("reach = 5", "reach = ", "not valid TOML.*line 4"),
        ("reach = 5", "reach = 5\n#" + "x" * 70_000, "the limit is 65,536 bytes"),
    ],
    ids=lambda value: value[:24],
)
def test_a_wrong_file_is_refused_with_the_field_and_its_choices(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=f"my hero.toml.*{message}"):
        MobaEnv(hero=edited(tmp_path, (old, new)))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no hero file at .*absent.toml"):
        MobaEnv(hero=tmp_path / "absent.toml")
