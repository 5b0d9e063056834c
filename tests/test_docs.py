"""What the manual names must exist: its links, their anchors, and the options of its commands."""

import re
import shlex
import sys
from pathlib import Path

import click
import pytest

from clickbait.cli import cli

if sys.version_info < (3, 11):
    pytest.skip("the aircraft's Python has only the onboard commands' dependencies", allow_module_level=True)

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def tokens(page):
    return [token for block in blocks(page) for token in block.children or [block]]


def anchors(page):
    """As GitHub makes them from the headings."""
    parsed = blocks(page)
    titles = [parsed[index + 1].content for index, block in enumerate(parsed) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def command_lines(page):
    """The words after `clickbait`, in code blocks and within sentences."""
    for token in tokens(page):
        if token.type in ("fence", "code_block", "code_inline"):
            code = token.content.replace("\\\n", " ").replace("scripts/demo", "clickbait demo")
            for line in re.findall(r"^(?:sudo )?clickbait(?:-docker)? (.*)", code, re.MULTILINE):
                yield shlex.split(line, comments=True)


@each_page
def test_links_lead_somewhere(page):
    links = [token.attrs.get("href") or token.attrs.get("src") for token in tokens(page)]
    for link in (link for link in links if link and "://" not in link):
        path, _, anchor = link.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), link
        assert not anchor or anchor in anchors(linked), link


@each_page
def test_commands_take_the_options_that_they_are_shown_with(page):
    for words in command_lines(page):
        command, rest = cli, list(words)
        while isinstance(command, click.Group) and rest and not rest[0].startswith("-"):
            command = command.get_command(click.Context(command), rest.pop(0))
            assert command, words
        options = command.get_params(click.Context(command))
        known = {name for option in options for name in (*option.opts, *option.secondary_opts)}
        assert {word.partition("=")[0] for word in rest if re.match(r"--?[a-z]", word)} <= known, words


def test_the_checks_find_something_to_check():
    assert ["models", "fetch"] in command_lines(ROOT / "docs" / "pilot.md")
    assert "the-gap-learner" in anchors(ROOT / "docs" / "paper.md")
