"""Every command is of one design. A new one is held to it without being named here."""

import click
import pytest

from tremaux import cli
from tremaux.cli import flags


def leaves(command, name=""):
    if not isinstance(command, click.Group):
        return {name.strip(): command}
    ctx, found = click.Context(command), {}
    for word in command.list_commands(ctx):
        found |= leaves(command.get_command(ctx, word), f"{name} {word}")
    return found


def options(command):
    return {p.opts[0]: p for p in command.params if isinstance(p, click.Option)}


COMMANDS = leaves(cli.tremaux)
SHARED = options(click.command()(flags.search_flags()(lambda: None)))
OF_THEIR_OWN = {"growth": ["--engine"], "planets": ["--engine"]}  # they walk no tree
NOT_ANSWERS = ("serve", "go gtp", "go convert", "go replay")

each_command = pytest.mark.parametrize("name", COMMANDS)


@each_command
def test_a_shared_flag_takes_the_same_values_everywhere(name):
    for flag, option in options(COMMANDS[name]).items():
        if flag in SHARED and flag not in OF_THEIR_OWN.get(name, ()):
            assert option.type.to_info_dict() == SHARED[flag].type.to_info_dict(), flag
            assert option.callback is SHARED[flag].callback, flag


@each_command
def test_an_answer_can_be_json_or_go_to_a_file(name):
    assert name in NOT_ANSWERS or {"--json", "--output"} <= options(COMMANDS[name]).keys()


@each_command
def test_help_explains_every_flag(name, run):
    assert run(*name.split(), "--help").status == 0
    assert [flag for flag, option in options(COMMANDS[name]).items() if not option.help] == []


@each_command
def test_a_wrong_flag_is_bad_input(name, run):
    ran = run(*name.split(), "--wrong")
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.startswith("tremaux: ") and f"tremaux {name} --help" in ran.err


@pytest.mark.parametrize("command", ["queens 4", "go count 2", "fleet"])
def test_help_leaves_out_a_question_that_is_refused(command, run):
    assert "--best" not in run(*command.split(), "--help").out
    assert "no cost" in run(*command.split(), "--best").err


def test_a_misspelt_command_gets_a_suggestion(run):
    assert "'subset-sum'?" in run("subset_sum").err
