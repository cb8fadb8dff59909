"""The shell examples of the manual. Those of one page run in order, in a folder with `examples/`.

- In a `console` block, bash runs each `$ command`. What it prints, on both streams, must be what
  follows it, if anything does; `...` stands for any text. Its status must be 0, or N if it ends
  with the comment `# exits N`.
- `$ cat FILE`, of a file that is not there, creates it. So does a block marked `file=FILE`.
- An `sh` block cannot run here: it needs a site, a cluster, a GPU or hours. Its `tremaux` command
  lines are only parsed.
"""

import doctest
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from tremaux import cli

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
SECONDS = 60

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="session")
def environment():
    """Variables under which `tremaux` is a fork of a warm process."""
    warm = str(Path(__file__).with_name("warm.py"))
    with tempfile.TemporaryDirectory() as folder:  # short enough for a socket's name
        address, script = f"{folder}/socket", Path(folder, "tremaux")
        call = shlex.join([sys.executable, "-IS", warm, "call", address])
        script.write_text(f'#!/bin/sh\nexec {call} "$@"\n')
        script.chmod(0o755)
        path = os.pathsep.join([folder, str(Path(sys.executable).parent), os.environ["PATH"]])
        variables = {**os.environ, "PATH": path, "PYTHONUTF8": "1", "COLUMNS": "80"}
        serve = [sys.executable, warm, "serve", address]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, env=variables) as server:
            assert server.stdout.readline() == b"ready\n"
            yield variables
            server.kill()


def blocks(text):
    return [token for token in MarkdownIt().parse(text) if token.type == "fence"]


def bash(command, folder, environment):
    with subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        process_group=0,
    ) as shell:
        try:
            return shell.communicate(timeout=SECONDS)[0], shell.returncode
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


def create(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")


def tidy(text):
    return "\n".join(line.expandtabs().rstrip() for line in text.rstrip().splitlines())


def faults(text, folder, environment):
    """A report on each example that does not do what the page shows."""
    for block in blocks(text):
        if named := re.search(r"\bfile=(\S+)", block.info):
            create(folder / named[1], block.content)
        for command, shown in EXAMPLE.findall(block.content) if block.info == "console" else ():
            listed = re.fullmatch(r"cat ([\w./-]+)\s*(#.*)?", command)
            if listed and not (folder / listed[1]).exists():
                create(folder / listed[1], shown)
                continue
            printed, status = bash(command, folder, environment)
            exits = re.search(r"#.*\bexits (\d+)", command)
            agrees = doctest.OutputChecker().check_output(
                tidy(shown) or "...", tidy(printed), doctest.ELLIPSIS
            )
            if not agrees or status != (int(exits[1]) if exits else 0):
                yield f"$ {command}\n{shown}--- but it exits {status}, with:\n{printed[:3000]}"


def parse(words):
    command, name = cli.tremaux, "tremaux"
    while isinstance(command, click.Group):
        name, command, words = command.resolve_command(click.Context(command), words)
    command.make_context(name, words).close()


def command_lines(script):
    """The arguments of each `tremaux` in a script."""
    for line in script.replace("\\\n", " ").splitlines():
        if call := re.search(r"(?:^|[|&;$] *)(?:\w+=\S+ +)*tremaux (.*?)(?: \d?[<>|&;].*)?$", line):
            yield shlex.split(call[1], comments=True)


@each_page
def test_examples_print_what_is_shown(page, tmp_path, environment):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    if reports := list(faults(page.read_text(encoding="utf-8"), tmp_path, environment)):
        pytest.fail("\n".join(reports), pytrace=False)


@each_page
def test_examples_that_cannot_run_are_parsed(page):
    for block in blocks(page.read_text(encoding="utf-8")):
        for words in command_lines(block.content) if block.info != "console" else ():
            assert block.info == "sh", f"put `tremaux {shlex.join(words)}` in a console block"
            parse(words)


@pytest.mark.parametrize(
    ("example", "is_sound"),
    [
        ("$ tremaux queens 6 --count\n4", True),
        ("$ tremaux queens 6 --count\n5", False),
        ("$ tremaux queens 6 --all | sort -r\n5 3 1 ...", True),
        ("$ tremaux queens 3", False),
        ("$ tremaux queens 3  # exits 1\nno solution", True),
        ("$ cat a.dlx\nx\nx\n$ tremaux cover - --count < a.dlx\n1", True),
    ],
)
def test_a_wrong_example_is_noticed(example, is_sound, tmp_path, environment):
    assert is_sound != any(faults(f"```console\n{example}\n```", tmp_path, environment))


def test_a_wrong_flag_is_noticed():
    [words] = command_lines("A=1 tremaux go check --no-such-flag > out  # why")
    with pytest.raises(click.NoSuchOption):
        parse(words)
