"""The package as users get it: built from a git URL, and run without the extras."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = ("doom_hrl_envs", "agents", "wrappers", "benchmarks")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    checkout, target = (tmp_path_factory.mktemp(name) for name in ("checkout", "site"))
    for folder in SOURCES:
        shutil.copytree(
            ROOT / folder, checkout / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "test"]):
        subprocess.run([*git, *words], check=True)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-index", "--target", target, f"git+{checkout.as_uri()}"], check=True)
    return checkout, target


def run(script, cwd, target):
    environment = os.environ | {"PYTHONPATH": str(target)}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def test_every_module_is_installed_under_the_one_name(installed):
    checkout, target = installed
    assert {path.name for path in target.iterdir() if "-info" not in path.name} == {
        "bin",
        "doom_hrl_envs",
    }
    for folder in SOURCES:
        home = target / "doom_hrl_envs" / folder.removeprefix("doom_hrl_envs")
        for pattern in ("*.py", "*.onnx", "weights/*", "*.yaml", "references/*.json*"):
            for module in (checkout / folder).rglob(pattern):
                assert (home / module.relative_to(checkout / folder)).exists()
    assert sum(path.stat().st_size for path in target.rglob("*")) < 80e6


def test_python_in_a_checkout_takes_all_of_the_code_from_it(installed):
    checkout, target = installed
    script = "from doom_hrl_envs import core, wrappers; print(core.__file__, wrappers.__file__)"
    done = run(script, checkout, target)
    assert [file.startswith(str(checkout)) for file in done.stdout.split()] == [True] * 2, (
        done.stderr
    )


def test_a_shipped_policy_plays_without_torch_and_training_names_its_extra(
    installed, tmp_path, corridor
):
    (tmp_path / "agents").mkdir()
    for name in ("agents/__init__.py", "wrappers.py"):
        (tmp_path / name).write_text("raise SystemExit('the user has a module of this name')")
    script = f"""
import sys
sys.modules["torch"] = None
from doom_hrl_envs.benchmarks import cli
assert cli.__file__.startswith({str(installed[1])!r})
maps = {str(corridor(start=(1200, 128, 0)))!r}
cli.app(["evaluate", "ppo-oracle", "--maps", maps], standalone_mode=False)
cli.app(["demo"], standalone_mode=False)
cli.app(["benchmark", "starnet", "--quick"], standalone_mode=False)
cli.app(["report", "results"], standalone_mode=False)
sys.argv = ["stardoom", "train", "ppo", "--out", "run"]
cli.main()
"""
    done = run(script, tmp_path, installed[1])
    assert "100.0%" in done.stdout and "wrote demo.mp4" in done.stdout, done.stderr
    assert (tmp_path / "report/report.html").exists(), done.stderr
    assert done.stderr.endswith("pip install '.[agents]'\n") and "Traceback" not in done.stderr
