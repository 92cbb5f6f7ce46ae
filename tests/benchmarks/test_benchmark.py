import hashlib
import json
import random
from pathlib import Path

import numpy as np
import pytest

from doom_hrl_envs.benchmarks import AgentError, Training, benchmark
from doom_hrl_envs.benchmarks.evaluation.curves import read_curve
from doom_hrl_envs.benchmarks.evaluation.protocols import PROTOCOLS, find_protocol
from doom_hrl_envs.benchmarks.evaluation.results import read_result
from doom_hrl_envs.core.files import exclusive_file
from doom_hrl_envs.wrappers import ActionView, Awareness, PixelView

FORWARD = [0, 0, 1, 0, 0, 0, 0]


def test_the_released_protocols_never_change():
    def digest(name):
        jobs = [[job.env, job.arguments, job.plans, job.labels] for job in PROTOCOLS[name].jobs()]
        return hashlib.sha256(json.dumps(jobs, sort_keys=True).encode()).hexdigest()[:8]

    released = {
        "doom-v1": "954352cf",
        "doom-quick-v1": "a7ddd17a",
        "navigation-v1": "dcbdea09",
        "navigation-quick-v1": "41185291",
        "competition-v1": "aaad90f4",
        "competition-quick-v1": "5438a57d",
        "quest-v1": "5fc7c0f5",
        "quest-quick-v1": "22b1775c",
        "moba-v1": "0d746881",
        "moba-quick-v1": "977fb56c",
        "moba-validation-v1": "076f7d67",
        "doom-validation-v1": "cc9e5b56",
        "ladder-v1": "6f621427",
        "ladder-quick-v1": "25e14c7b",
    }
    assert {name: digest(name) for name in released} == released
    assert find_protocol(" Doom ", quick=True).name == "doom-quick-v1"
    with pytest.raises(ValueError, match="doom-v1"):
        find_protocol("doom-v9")


def test_scores_do_not_depend_on_the_workers_even_with_global_generators(tiny):
    def dice(observation):
        return [*np.random.randint(2, size=6), random.getrandbits(1)]

    np.random.seed(5)
    alone, shared = (benchmark(dice, tiny, workers=count) for count in (1, 2))
    assert np.random.random() == np.random.RandomState(5).random()
    assert alone["episodes"] == shared["episodes"]
    assert len({episode["actions"] for episode in alone["episodes"]}) >= 4
    assert (alone["agent"], alone["reads"], len(alone["episodes"])) == ("dice", "pixels", 12)


def test_a_recurrent_policy_starts_each_episode_afresh(tiny):
    ages = []

    def counting(observation, state):
        assert observation["awareness"].shape == (117,)
        ages.append(state)
        return 5, (state or 0) + 1

    result = benchmark(counting, tiny, awareness="engine", view="discrete", workers=1)
    assert ages == [None, *range(1, 18)] * 12 and result["reads"] == "engine awareness"


@pytest.mark.parametrize(("agent", "reads"), [("rule", "map"), ("starnet", "pixels")])
def test_a_result_says_what_the_agent_read_and_how_it_trained(tiny, agent, reads):
    result = benchmark(agent, tiny, workers=1)
    assert result["reads"] == reads and result["training"]["track"] in ("scripted", "sketch")
    assert len(result["episodes"][0]["sha256"]) == 64 and "vizdoom" in result["machine"]["versions"]


def test_a_raising_agent_is_reported_with_its_episode_and_resumes_when_mended(tiny, tmp_path):
    out, calls = tmp_path / "my result.json", []

    def fragile(observation):
        calls.append(1)
        return FORWARD if len(calls) < 18 * 5 + 3 else 1 / 0

    with pytest.raises(AgentError, match=r"(?s)map level2-.*in fragile.*ZeroDiv.*5 finished"):
        benchmark(fragile, tiny, out, workers=1)
    (journal,) = tmp_path.iterdir()
    journal.write_bytes(journal.read_bytes() + b'{"job": 5, "rea')
    with pytest.raises(FileExistsError, match="plays differently"):
        benchmark("random", tiny, out, workers=1)
    calls.clear()
    resumed = benchmark(lambda _: calls.append(1) or FORWARD, tiny, out, workers=1)
    assert len(calls) == 18 * (1 + 7) and list(tmp_path.iterdir()) == [out]
    assert resumed == read_result(out) == benchmark(lambda _: FORWARD, tiny, workers=1)


def test_a_result_is_never_overwritten(tiny, tmp_path):
    out = tmp_path / "result.json"
    first = benchmark("random", tiny, out, workers=1)
    before = out.read_bytes()
    assert benchmark("random", tiny, out) == first
    with pytest.raises(FileExistsError, match="plays differently"):
        benchmark(lambda _: FORWARD, tiny, out)
    with pytest.raises(FileExistsError, match="another name or training"):
        benchmark("random", tiny, out, name="dice")
    with pytest.raises(FileExistsError, match="of protocol tiny"):
        benchmark("random", "doom", out)
    with exclusive_file(out), pytest.raises(FileExistsError, match="in use"):
        benchmark("random", tiny, out)
    assert out.read_bytes() == before


def test_the_moba_ladder_names_the_match_in_which_a_function_raised():
    result = benchmark("normal", "moba", quick=True, workers=1)
    wins = {"easy": 0, "normal": 0, "hard": 0}
    for match in result["episodes"]:
        wins[match["group"]] += match["outcome"] == "win"
    assert wins["easy"] > 28 > wins["normal"] > 4 > wins["hard"]

    def hates_mages(observation):
        assert not observation[9]
        return np.zeros(26)

    with pytest.raises(AgentError, match=r"group easy, hero cinder, opponent_hero kestrel.*\d:\n"):
        benchmark(hates_mages, "moba", quick=True, workers=1)


@pytest.mark.parametrize("kind", ["pixels", "awareness", "masks"])
def test_an_sb3_model_or_its_zip_gets_the_wrappers_it_was_trained_with(tiny, make, tmp_path, kind):
    import sb3_contrib as contrib
    from stable_baselines3 import PPO

    if kind == "pixels":
        model = PPO("CnnPolicy", PixelView(make()), n_steps=64)
    elif kind == "awareness":
        env = ActionView(Awareness(make(), screen=False), "discrete")
        model = contrib.RecurrentPPO("MultiInputLstmPolicy", env)
    else:
        model = contrib.MaskablePPO(
            "MultiInputPolicy", ActionView(make("Sketch"), "multi_discrete")
        )
    model.save(tmp_path / "model.zip")
    live, stored = (benchmark(a, tiny, workers=1) for a in (model, tmp_path / "model.zip"))
    assert live["episodes"] == stored["episodes"]
    assert live["reads"] == ("pixels" if kind == "pixels" else "engine awareness")


def test_the_command_takes_a_module_of_the_working_folder_to_its_workers(stardoom, tiny):
    Path("my_walker.py").write_text(f"def walk(observation):\n    return {FORWARD}\n")
    Path("curve.csv").write_bytes("\ufeffsteps,score\r\n0,0.1\r\n\r\n1e6, 0.5\r\n".encode())
    declared = ("--track", "Shaped", "--train-steps", "1e6", "--curve", "curve.csv")
    code, output = stardoom("benchmark", "my_walker:walk", "--protocol", tiny, *declared)
    assert code == 0 and "pass_rate 0" in output
    (file,) = Path("results").iterdir()
    curve = [[0, 0.1], [1e6, 0.5]]
    assert read_result(file)["training"] == {
        "track": "shaped",
        "steps": 10**6,
        "maps": None,
        "curve": curve,
    }


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"training": Training("sparse")}, "needs the number of training steps"),
        ({"training": Training("sketch", 5), "protocol": "moba"}, "the track must be"),
        ({"training": Training(curve=[(1, float("nan"))])}, "finite"),
        ({"workers": 0}, "workers"),
        ({"workers": 2, "ray": "auto"}, "leave it out"),
        ({"awareness": "engine"}, "does not apply"),
    ],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        benchmark("random", **arguments)


def test_a_bad_row_of_a_curve_is_named(tmp_path):
    (tmp_path / "c.csv").write_text("1,2\n3,x\n")
    with pytest.raises(ValueError, match="row 2 of"):
        read_curve(tmp_path / "c.csv")
