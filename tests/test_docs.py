"""The manual is true: its examples print what it shows, and its links lead somewhere."""

import re

import pytest
from markdown_it import MarkdownIt

from scripts.run_docs import PAGES, run, updated

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them."""
    parsed = tokens(page)
    titles = [parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_examples_print_what_the_page_shows(page):
    examples = run(page.read_text(encoding="utf-8"))
    stale = "\n\n".join(str(example) for example in examples if not example.agrees)
    assert not stale, f"{stale}\n\nIf the new output is right: python scripts/run_docs.py --update"
    blocks = [token.content for token in tokens(page) if token.info == "console"]
    assert len(examples) >= sum(len(re.findall(r"(?m)^\$ ", block)) for block in blocks), "an indented block is not run"


@each_page
def test_links_lead_somewhere(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    links = [link for child in inline if (link := child.attrGet("href") or child.attrGet("src")) and ":" not in link]
    broken = []
    for link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


FIVE = "$ printf '%s\\n' alpha bravo charlie delta echo\n"
UPDATES = {
    "a true page stays": (FIVE + "alpha\n...\necho\n", None),
    "a gap may be empty": ("$ echo a\n...\na\n", None),
    "files and the exit status carry on": ("$ echo a > f; false\n$ echo $? |\n    cat - f\n1\na\n", None),
    "missing output": ("$ echo a; echo b >&2\n", "$ echo a; echo b >&2\na\nb\n"),
    "output that is gone": ("$ true\n...\na\n", "$ true\n"),
    "a line too few": (FIVE + "...\ndelta\n", FIVE + "...\ndelta\necho\n"),
    "gaps stay": (FIVE + "...\nbrave\ndelta!\n...\n", FIVE + "...\nbravo\ncharlie\ndelta\n...\n"),
}


@pytest.mark.parametrize(("before", "after"), UPDATES.values(), ids=list(UPDATES))
def test_the_runner_finds_and_mends_stale_output(before, after):
    text = f"```console\n{before}```\n"
    examples = run(text)
    assert all(example.agrees for example in examples) == (after is None)
    assert updated(text, examples) == f"```console\n{after or before}```\n"


def test_the_runner_runs_python():
    text = "```python\nprint(6 * 7)\n```\n\n```text\n41\n```\n"
    assert updated(text, run(text)) == text.replace("41", "42")
