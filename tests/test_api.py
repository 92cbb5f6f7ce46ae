"""The public names: each is on the API page, has a docstring whose example runs, and stays."""

import doctest
import importlib
import inspect
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

from doom_hrl_envs import aliases
from doom_hrl_envs.core.registration import ENVS

PAGE = (Path(__file__).parents[1] / "docs/api.md").read_text()
MODULES = (
    "", ".wrappers", ".wrappers.vector", ".moba", ".agents", ".agents.sb3", ".agents.feudal",
    ".agents.training", ".benchmarks",
)  # fmt: skip
NAMES = [
    f"doom_hrl_envs{module}:{name}"
    for module in MODULES
    for name in importlib.import_module(f"doom_hrl_envs{module}").__all__
]
NAMES += [
    "doom_hrl_envs.signals.layout:field",
    "doom_hrl_envs.doom.level.geometry:geometry_of",
    "doom_hrl_envs.benchmarks.video:write_video",
]
ENV_CLASSES = sorted({f"doom_hrl_envs.{single}" for (single, _), _ in ENVS.values()})
CALLABLES = [name for name in NAMES if callable(pkgutil.resolve_name(name))]


def test_the_api_page_has_every_public_name():
    assert [name for name in NAMES if f"`{name.partition(':')[2]}`" not in PAGE] == []


@pytest.mark.parametrize("name", CALLABLES + ENV_CLASSES)
def test_a_docstrings_example_runs(name):
    thing = pkgutil.resolve_name(name)
    names = dict(vars(sys.modules[thing.__module__]))
    test = doctest.DocTestParser().get_doctest(thing.__doc__, names, name, None, None)
    results = doctest.DocTestRunner().run(test)
    assert results.attempted and not results.failed


@pytest.mark.parametrize("name", CALLABLES)
def test_a_function_documents_its_arguments_and_result(name):
    thing = pkgutil.resolve_name(name)
    if inspect.isfunction(thing):
        missing = [
            one for one in inspect.signature(thing).parameters if f" {one}: " not in thing.__doc__
        ]
        assert not missing and ("Returns:" in thing.__doc__ or "Yields:" in thing.__doc__)
    else:
        assert "Example:" in thing.__doc__


@pytest.mark.parametrize("name", ENV_CLASSES)
def test_an_env_has_gymnasiums_headings(name):
    lines = inspect.getdoc(pkgutil.resolve_name(name)).splitlines()
    assert ", ".join(line[3:] for line in lines if line.startswith("## ")) == (
        "Description, Action Space, Observation Space, Rewards, Episode End, Arguments, "
        "Version History"
    )


def test_an_old_import_path_gives_the_same_module():
    from doom_hrl_envs.doom.engine import EngineError
    from doom_hrl_envs.doom.geometry import geometry_of

    assert issubclass(EngineError, RuntimeError) and callable(geometry_of)
    for old, new in aliases.MOVED.items():
        first, second = (importlib.import_module(f"doom_hrl_envs.{path}") for path in (old, new))
        assert first is second and first.__name__.endswith(new)


@pytest.mark.parametrize("old", ["benchmarks.doom.paper", "benchmarks.doom.tiers"])
def test_an_old_module_still_runs_as_a_program(old):
    command = [sys.executable, "-m", f"doom_hrl_envs.{old}", "--help"]
    assert "Usage:" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
