"""One test per rule of skills, passives and combos."""

import pytest
from pytest import approx

from doom_hrl_envs.moba import ALL_HEROES
from doom_hrl_envs.moba.state import TOWER


def test_a_skill_costs_mana_and_cools_down(scene):
    s = scene().place((0, 0)).step("skill_1", times=2)
    assert s.blue["mana"] == 300 - 40
    assert not s.wait(6.25).can("skill_1")
    assert s.step().can("skill_1")


def test_a_skill_needs_its_mana_and_its_level(scene):
    s = scene().place((0, 0))
    assert not s.can("skill_3")
    assert s.unlock().can("skill_3")
    s.blue["mana"] = 69
    assert not s.step().can("skill_3")


@pytest.mark.parametrize(
    ("hero", "skill"), [("kestrel", "skill_1"), ("cinder", "skill_1"), ("cinder", "skill_2")]
)
@pytest.mark.parametrize(("reaction", "hits"), [("", 1), ("move_left", 0)])
def test_a_shot_can_be_dodged_after_it_is_seen(scene, hero, skill, reaction, hits):
    s = scene(hero).place((-4, 0), (3.5, 0)).step(skill).step(red=reaction, times=6)
    assert s.blue["skill_hits"] == hits


@pytest.mark.parametrize(("aim", "hits"), [("", 0), ("aim_right aim_2m", 1)])
def test_a_moving_target_has_to_be_led(scene, aim, hits):
    s = scene().place((-4, 0), (3, 0)).step(f"skill_1 {aim}", "move_left")
    assert s.step(red="move_left", times=4).blue["skill_hits"] == hits


def test_an_area_lands_at_the_aim_but_within_its_range(scene):
    s = scene("cinder").place((0, 0)).step("skill_2 target_self aim_left aim_4m")
    assert s.blue["shots"][1][["x", "y"]].tolist() == (0, 4)
    s = scene("cinder").place((-7, 0), (3, 0)).step("skill_2")
    assert s.blue["shots"][1][["x", "y"]].tolist() == (1, 0)


def test_an_area_strikes_all_inside_once_after_its_delay(scene):
    s = scene("cinder").place((-3, 0), (2, 0))
    inside, outside = s.minion(s.red, 3), s.minion(s.red, 5)
    assert s.step("skill_2").step().blue["skill_hits"] == 0
    assert s.wait(2).blue["skill_hits"] == 1
    assert (inside["health"], outside["health"]) == (420 - (120 + 0.6 * 20), 420)


@pytest.mark.parametrize(("hero", "hits"), [("cinder", 0), ("kestrel", 1)])
def test_a_minion_blocks_a_shot_that_does_not_pierce(scene, hero, hits):
    s = scene(hero).place((-3, 0), (3, 0))
    minion = s.minion(s.red, 2.5)
    assert s.step("skill_1").wait(2).blue["skill_hits"] == hits
    assert minion["health"] < 420


def test_magic_meets_resistance_and_not_armour(scene):
    s = scene("cinder", "shade").place((0, 0), (2, 0)).step("skill_1")
    assert s.enemy["max_health"] - s.enemy["health"] == approx((100 + 0.6 * 20) / 1.12)


def test_skills_do_not_hurt_buildings(scene):
    s = scene().place((3, 0)).step("skill_1 target_building").wait(2)
    assert s.red["units"][TOWER]["health"] == s.red["units"][TOWER]["max_health"]


def test_a_stun_stops_everything_for_its_time(scene):
    s = scene("cinder").place((0, 0), (2, 0)).step("skill_1").step(red="heal move_left", times=4)
    assert (s.enemy["y"], s.red["heal_cooldown"]) == (0, 0)
    assert s.step(red="move_left").enemy["y"] < 0


def test_a_slow_wears_off(scene):
    s = scene().place((0, 0), (2, 0)).step("skill_1").step(red="move_back")
    assert s.enemy["vx"] == approx(3.5 * 0.6)
    assert s.wait(2).step(red="move_back").enemy["vx"] == 3.5


def test_a_dash_carries_the_hero_and_strikes_where_it_lands(scene):
    s = scene("bastion").place((-3, 0), (2, 0)).step("skill_1")
    assert (s.hero["x"], s.blue["skill_hits"], s.can("move_back")) == (0, 0, False)
    s.step("move_back")
    assert (s.hero["x"], s.blue["skill_hits"], s.can("move_back")) == (2, 1, True)


def test_a_shield_absorbs_harm_until_it_expires(scene):
    s = scene("bastion").place((0, 0), (4, 0)).step("skill_2").step(red="attack")
    assert s.hero["health"] == s.hero["max_health"]
    assert s.wait(3).step(red="attack").hero["health"] < s.hero["max_health"]


def test_haste_speeds_attacks_for_a_while(scene):
    s = scene().step("skill_2")
    assert s.hero["period"] == approx(1 / 0.9 / 1.3)
    assert s.wait(3).hero["period"] == approx(1 / 0.9)


def test_an_execute_grows_with_missing_health(scene):
    harms = []
    for missing in (0, 300):
        s = scene("shade").place((0, 0), (2, 0)).unlock()
        s.enemy["health"] -= missing
        s.step("skill_3").wait(1)
        harms.append(s.enemy["max_health"] - missing - s.enemy["health"])
    assert harms[1] - harms[0] == approx(0.2 * 300 / 1.15)


def attack_harms(s, count):
    dummy, harms = s.minion(s.red, 1, health=1e5, max_health=1e5), []
    while len(harms) < count:
        before = dummy["health"]
        if s.step("attack").hero["fired"]:
            harms.append((before - dummy["health"]) / s.hero["attack"])
    return harms


def test_rhythm_strengthens_every_third_attack(scene):
    assert attack_harms(scene("kestrel").place((0, 0)), 6) == approx([1, 1, 1.3] * 2)


def test_empower_strengthens_the_attack_after_a_skill(scene):
    s = scene("shade").place((0, 0)).step("skill_1").wait(2)
    assert attack_harms(s, 2) == approx([1.7, 1])


def test_lifesteal_heals_by_a_share_of_the_harm(scene):
    s = scene("bastion").place((0, 0))
    s.hero["health"] = 100
    attack_harms(s, 1)
    assert s.hero["health"] == approx(100 + 0.12 * s.hero["attack"])


def test_siphon_returns_mana_for_hitting_the_hero(scene):
    s = scene("cinder").place((0, 0), (2, 0)).step("skill_1")
    assert s.blue["mana"] == approx(420 - 50 + 0.8 * 50)


def cast_in_turn(s, order, pause):
    s.place((0, 0), (2, 0)).unlock()
    for index in order:
        s.step(f"skill_{index + 1} target_hero").wait(pause)
    return s.blue["combos"], s.enemy["max_health"] - s.enemy["health"]


@pytest.mark.parametrize("hero", ALL_HEROES)
def test_a_combo_pays_only_in_order_and_in_time(scene, hero):
    s = scene(hero, "bastion")
    first, second, *rest = s.blue["spec"]["combo"][: s.blue["spec"]["combo_length"]]
    window = s.blue["spec"]["combo_window"]
    combos, harm = cast_in_turn(s, (first, second, *rest), 1)
    late_combos, late_harm = cast_in_turn(
        scene(hero, "bastion"), (first, second, *rest), window + 1
    )
    muddled_combos, _ = cast_in_turn(scene(hero, "bastion"), (second, first, *rest), 1)
    assert (combos, late_combos, muddled_combos) == (1, 0, 0)
    assert harm - late_harm == approx(s.blue["spec"]["combo_damage"] * s.enemy["max_health"])


def test_a_skill_that_misses_does_not_count_for_the_combo(scene):
    s = scene().place((0, 0), (3, 0)).step("skill_1 target_self aim_back").wait(1)
    assert s.blue["combo_step"] == s.blue["skill_hits"] == 0
