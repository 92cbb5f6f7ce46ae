"""One test per rule of movement, combat, minions, buildings, economy and vision."""

import numpy as np
import pytest
from pytest import approx

from doom_hrl_envs.moba.rules import lane
from doom_hrl_envs.moba.state import (
    CRYSTAL,
    DRAW,
    FIRST_MINION,
    HERO,
    LOSS,
    MELEE,
    RANGED,
    SIEGE,
    TOWER,
    UNIT_SLOTS,
    WIN,
)

BUSH = (-lane.BUSH_X, -lane.BUSH_Y)


def lost(unit):
    return unit["max_health"] - unit["health"]


def test_forward_is_towards_the_enemy_for_both_sides(scene):
    s = scene().step("move_forward", "move_forward", times=4)
    assert (s.hero["x"], s.enemy["x"]) == (-28 + 3.5, 28 - 3.5)


def test_diagonal_moves_are_no_faster(scene):
    s = scene().step("move_forward move_left", times=4)
    assert (s.hero["x"] + 28, s.hero["y"]) == approx((3.5 / 2**0.5, 3.5 / 2**0.5))


def test_the_edge_of_the_map_stops_a_hero(scene):
    s = scene().step("move_back move_right", times=20)
    assert (s.hero["x"], s.hero["y"]) == (-lane.HALF_LENGTH, -lane.HALF_WIDTH)


def test_the_first_available_button_of_a_group_counts(scene):
    s = scene().step("attack skill_3 heal recall move_forward move_back")
    assert s.blue["heal_cooldown"] > 0
    assert s.blue["recall"] == 0
    assert s.hero["x"] > -28


def test_armour_lessens_an_attack(scene):
    s = scene().place((0, 0), (3, 0)).step("attack")
    assert lost(s.enemy) == approx(s.hero["attack"] / 1.15)


def test_attack_speed_is_not_rounded_to_steps(scene):
    s = scene().place((0, 0))
    dummy = s.minion(s.red, 3, health=1e6, max_health=1e6)
    swings = sum(bool(s.step("attack").hero["fired"]) for _ in range(401))
    assert swings == approx(0.9 * 100, abs=1)
    assert lost(dummy) > 0


def test_attack_walks_into_reach_and_ignores_the_move_buttons(scene):
    s = scene("bastion").place((0, 0), (6, 0)).step("attack move_back")
    assert s.hero["x"] > 0
    assert lost(s.enemy) == 0
    assert lost(s.step("attack", times=4).enemy) > 0


def test_target_buttons_count_minions_from_the_nearest(scene):
    s = scene().place((0, 0), (4, 1))
    far, near = s.minion(s.red, 4), s.minion(s.red, 2)
    s.step().step("attack target_minion_2")
    assert (lost(near), lost(far), lost(s.enemy)) == (0, s.hero["attack"], 0)
    assert not s.can("target_minion_3")


def test_without_a_target_an_attack_prefers_the_hero_in_reach(scene):
    s = scene().place((0, 0), (4, 0))
    minion = s.minion(s.red, 1)
    s.step().step("attack")
    assert lost(s.enemy) > 0 == lost(minion)


def test_two_heroes_can_kill_each_other_in_one_step(scene):
    s = scene().place((0, 0), (3, 0))
    s.hero["health"] = s.enemy["health"] = 1
    s.step("attack", "attack")
    assert s.reports["kills"].tolist() == s.reports["deaths"].tolist() == [1, 1]


def test_a_death_without_the_enemy_hero_is_no_kill(scene):
    s = scene().place((8, 0)).wait(8)
    assert (s.blue["deaths"], s.red["kills"], s.red["gold"]) == (1, 0, 0)


def test_a_kill_is_credited_for_some_seconds_after_a_hit(scene):
    s = scene().place((3, 0), (3, 3)).step(red="attack")
    s.hero["health"] = 1
    s.place((8, 0)).wait(1)
    assert (s.red["kills"], s.red["gold"]) == (1, 200)


@pytest.mark.parametrize(("minute", "seconds"), [(0, 4), (5, 24)])
def test_respawn_time_grows(scene, minute, seconds):
    s = scene().place((0, 0), (3, 0))
    s.match["tick"], s.hero["health"] = minute * 240, 1
    s.step(red="attack").wait(seconds - 0.25)
    assert not s.hero["alive"]
    assert not s.can("move_forward")
    s.wait(0.5)
    assert (s.hero["alive"], s.hero["x"], lost(s.hero)) == (True, -28, 0)


def test_recall_takes_its_time(scene):
    s = scene().place((0, 0)).step("recall").wait(3.5)
    assert s.hero["x"] == 0
    assert s.step().hero["x"] == -28


@pytest.mark.parametrize(("blue", "red"), [("move_left", ""), ("", "attack")])
def test_moving_or_harm_breaks_a_recall(scene, blue, red):
    s = scene().place((0, 0), (3, 0)).step("recall").step(blue, red).wait(6)
    assert s.hero["x"] == 0


def test_heal_restores_a_share_and_cools_down(scene):
    s = scene().place((0, 0))
    s.hero["health"] = 100
    s.step("heal", times=2)
    assert s.hero["health"] == approx(100 + 0.2 * s.hero["max_health"])
    assert not s.wait(59).can("heal")
    assert s.wait(1).can("heal")


def test_heroes_regenerate(scene):
    s = scene(health_regeneration=0.01, mana_regeneration=0.02).place((0, 0))
    s.hero["health"], s.blue["mana"] = 100, 0
    s.wait(10)
    assert (s.hero["health"], s.blue["mana"]) == approx((100 + 86, 60))


def test_a_fountain_heals_its_hero_and_burns_the_enemy(scene):
    s = scene()
    s.hero["health"], s.blue["mana"] = 1, 0
    s.place(red=(-29, 0)).wait(5)
    assert (lost(s.hero), s.blue["mana"], s.red["deaths"]) == (0, s.blue["max_mana"], 1)


def test_the_health_pack_heals_once_and_comes_back(scene):
    s = scene()
    s.hero["health"] = 100
    portion = 0.25 * s.hero["max_health"]
    assert s.place((lane.PACK_X, lane.PACK_Y)).wait(44).hero["health"] == approx(100 + portion)
    assert s.wait(1).hero["health"] == approx(100 + 2 * portion)


def test_every_third_wave_brings_a_siege_minion_and_waves_grow(scene):
    s = scene(first_wave=1, minion_aggro=0)
    waves = []
    for seconds in (1, 20, 20):
        s.blue["units"]["alive"][FIRST_MINION:] = s.red["units"]["alive"][FIRST_MINION:] = False
        units = s.wait(seconds).blue["units"][FIRST_MINION:]
        waves.append(units[units["alive"]].copy())
    plain = [MELEE, MELEE, RANGED, RANGED]
    assert [wave["kind"].tolist() for wave in waves] == [plain, plain, [*plain, SIEGE]]
    assert waves[2][0]["health"] == approx(420 * (1 + 0.12 * 41 / 60))


def test_waves_stop_at_the_last_free_slot(scene):
    s = scene(first_wave=0.25, wave_period=0.25).wait(3)
    assert s.blue["slots_used"] == s.blue["units"]["alive"].sum() == UNIT_SLOTS
    assert np.isfinite(s.observations).all()


def test_minions_prefer_minions_then_buildings_then_the_hero(scene):
    s = scene().place(red=(6, 1))
    s.red["units"][TOWER]["attack"] = 0
    ours, theirs = s.minion(s.blue, 6), s.minion(s.red, 10, 3)
    assert s.step(times=2) and ours["target"] == FIRST_MINION
    theirs["alive"] = False
    assert s.step() and ours["target"] == TOWER
    ours["x"] = 3
    assert s.step() and ours["target"] == HERO


def test_a_tower_shoots_minions_before_a_nearer_hero(scene):
    s = scene()
    minion = s.minion(s.blue, 5)
    s.place((9, 0)).step()
    assert lost(minion) > 0 == lost(s.hero)


def test_a_tower_turns_on_a_hero_who_hurts_a_hero(scene):
    s = scene()
    s.minion(s.blue, 5, health=1e6, max_health=1e6)
    s.place((7, 0), (9, 0)).wait(2)
    assert lost(s.hero) == 0
    assert lost(s.step("attack").wait(1).hero) > 0


def test_a_tower_hits_harder_with_each_shot_and_starts_over_on_a_new_target(scene):
    s = scene()
    first = s.minion(s.blue, 8, health=1e4, max_health=1e4)
    second = s.minion(s.blue, 6, health=1e4, max_health=1e4)
    s.step().wait(3)
    assert lost(first) == approx(130 * (1 + 1.3 + 1.6))
    first["x"] = 0
    assert s.wait(1) and lost(second) == 130


def test_a_building_resists_a_hero_without_minions(scene):
    alone, escorted = scene(), scene()
    escorted.minion(escorted.blue, 5)
    for s in (alone, escorted):
        s.place((7, 0)).step("attack target_building")
    assert lost(escorted.red["units"][TOWER]) == approx(escorted.hero["attack"] / 1.6)
    assert lost(alone.red["units"][TOWER]) == approx(0.15 * lost(escorted.red["units"][TOWER]))


def test_the_crystal_is_safe_until_the_tower_falls(scene):
    s = scene()
    s.red["units"][TOWER]["attack"] = 0
    s.minion(s.blue, 20, attack=50)
    s.place((20, 0)).step("attack", times=4).step("skill_1 target_self").wait(1)
    assert lost(s.red["units"][CRYSTAL]) == 0
    s.red["units"][TOWER]["health"] = 1
    s.step("attack target_building", times=20)
    assert lost(s.red["units"][CRYSTAL]) > 0
    assert s.blue["gold"] == 250


def raze(s, attacker, defender, x):
    defender["units"][TOWER]["alive"], defender["units"][CRYSTAL]["health"] = False, 1
    s.minion(attacker, x, attack=50)


def test_destroying_the_crystal_wins(scene):
    s = scene()
    raze(s, s.blue, s.red, 20)
    reports = s.step().reports
    assert reports[["outcome", "reward", "terminated", "truncated"]].tolist() == [
        (WIN, 1, True, False),
        (LOSS, -1, True, False),
    ]


def test_two_crystals_falling_together_is_a_draw(scene):
    s = scene()
    raze(s, s.blue, s.red, 20)
    raze(s, s.red, s.blue, -20)
    assert s.step().reports[["outcome", "reward", "terminated"]].tolist() == [(DRAW, 0, True)] * 2


def test_the_time_limit_is_a_draw_and_a_truncation(scene):
    s = scene().wait(899.75)
    assert not s.match["over"]
    ending = s.step().reports[["outcome", "reward", "terminated", "truncated"]]
    assert ending.tolist() == [(DRAW, 0, False, True)] * 2


@pytest.mark.parametrize(
    ("hero_x", "action", "gold", "experience", "last_hits"),
    [(0, "attack", 60, 45, 1), (0, "", 12, 45, 0), (-12, "", 0, 0, 0)],
)
def test_a_minion_pays_most_for_a_last_hit(scene, hero_x, action, gold, experience, last_hits):
    s = scene().place((hero_x, 0))
    s.minion(s.red, 3, health=10)
    s.minion(s.blue, 2, attack=30)
    s.step().step(action)
    earned = (s.blue["gold"], s.blue["experience"], s.blue["last_hits"])
    assert earned == approx((gold, experience, last_hits))


def test_a_blow_that_needed_help_is_no_last_hit(scene):
    s = scene().place((0, 0))
    minion = s.minion(s.red, 3, health=s.hero["attack"] + 10)
    s.minion(s.blue, 2, attack=30)
    assert not s.step().view["enemy_minions"][0]["killable"]
    s.step("attack")
    assert (minion["alive"], s.blue["last_hits"]) == (False, 0)


def test_experience_raises_the_level_and_stats_up_to_15(scene):
    s = scene()
    s.blue["level_progress"] = 120
    s.step()
    assert (s.blue["level"], s.hero["max_health"], s.hero["attack"]) == (2, 860 + 70, 52 + 4)
    s.blue["level_progress"] = 1e6
    assert s.step().blue["level"] == 15


def test_gold_trickles_in_and_buys_the_item_path_in_order(scene):
    s = scene(gold_per_second=100).wait(3.75)
    assert s.blue["items"] == 0
    s.step()
    assert (s.blue["items"], s.blue["purse"], s.hero["attack"]) == (1, 0, 52 + 22)
    assert s.wait(4).hero["period"] == approx(1 / (0.9 + 0.15))
    assert s.wait(200).blue["items"] == 16


def test_sight_has_a_range_and_minions_lend_theirs(scene):
    s = scene().place((-9, 0), (2.5, 0))
    assert not s.view["heroes"][1]["visible"]
    assert not s.can("target_hero")
    s.minion(s.blue, -3)
    assert s.step().view["heroes"][1]["dx"] == approx(1.15)


def test_a_bush_hides_a_hero_until_the_enemy_is_close(scene):
    s = scene().place((BUSH[0] - 4, BUSH[1]), BUSH)
    assert not s.view["heroes"][1]["visible"]
    assert s.place((BUSH[0] - 2.5, BUSH[1])).view["heroes"][1]["visible"]


def test_attacking_from_a_bush_gives_a_hero_away_for_a_while(scene):
    s = scene().place((BUSH[0] - 4, BUSH[1]), BUSH).step(red="attack")
    assert s.view["heroes"][1]["visible"]
    assert not s.wait(1.5).view["heroes"][1]["visible"]
    assert s.view["match"]["last_seen_x"] == approx(BUSH[0] / 10)


def test_reward_terms_are_changes_in_own_less_enemy(scene):
    s = scene().place((0, 0), (3, 0)).step("attack", "move_forward")
    assert s.term("hp_point") == approx(1 - (s.enemy["health"] / s.enemy["max_health"]) ** 0.25)
    assert s.term("hp_point", 1) == -s.term("hp_point")
    assert (s.term("forward"), s.term("forward", 1)) == (0, 3.5 / 4)
    s.enemy["health"] = 1
    s.step("skill_1")
    names = ("kill", "death", "money", "exp", "skill_hit", "ep_rate")
    assert [s.term(name) for name in names] == approx([1, -1, 200, 150, 1, -40 / 300])
    assert s.term("ep_rate", 1) == 0


def test_a_respawn_pays_nothing_for_health_or_mana(scene):
    s = scene().place((0, 0), (3, 0))
    s.hero["health"], s.blue["mana"] = 1, 0
    s.step(red="attack")
    while not s.hero["alive"]:
        s.step()
        assert s.term("hp_point") == s.term("ep_rate") == 0
