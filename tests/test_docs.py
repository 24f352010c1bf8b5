"""The manual is true: its examples print what it shows, and its links lead somewhere."""

import json
import re
import shlex

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

import kubeplace
from kubeplace.cli.main import COMMANDS, main
from kubeplace.results.check import CHECK_RULES, SCENARIOS
from scripts.run_docs import PAGES, ROOT, run, updated
from tests.builders import deployment, nodes, pod, write

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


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


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    return [link for child in inline if (link := child.attrGet("href") or child.attrGet("src")) and ":" not in link]


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert set(PAGES) - {index.parent / link for link in links(index)} == {ROOT / "README.md", index}


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def code_words(name):
    return set(re.findall(r"`(\w[\w-]*)[`(]", (ROOT / "docs" / name).read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("reference/commands.md", COMMANDS),
        ("how-to/check.md", [*SCENARIOS, *CHECK_RULES]),
        ("reference/python.md", kubeplace.__all__),
    ],
)
def test_a_page_lists_all_that_there_is(name, words):
    assert set(words) - code_words(name) == set()


def keys(data, under=""):
    if isinstance(data, list):
        return {key for item in data for key in keys(item)}
    if not isinstance(data, dict):
        return set()
    by_name = under in ("nodes", "zones", "scores", "scenarios")
    return {key for name, value in data.items() for key in keys(value, name) | (set() if by_name else {name})}


@pytest.fixture
def preempting(tmp_path):
    """A full node, and a workload that may push its pod out."""
    cluster = write(tmp_path / "full.json", *nodes(1), pod("low", "n1", cpu=4, priority=0))
    urgent = deployment("urgent", 1, cpu=4, priorityClassName="system-cluster-critical")
    return str(cluster), str(write(tmp_path / "urgent.json", urgent))


def test_the_json_page_has_every_key_and_no_other(monkeypatch, preempting):
    monkeypatch.chdir(ROOT / "examples")
    commands = [
        "plan -s pending/cluster.yaml -f pending/web.yaml -f pending/cache.yaml --runs 2 --explain web",
        "whatif restart gateway -s cluster.yaml -f check/fragile.yaml",
        "whatif drain --all -s cluster.yaml -f check/fragile.yaml",
        "whatif outage node-1 -s cluster.yaml -f shop.yaml",
        "plan -s autoscaled/cluster.yaml -f autoscaled/api.yaml",
        "whatif scale-down -s autoscaled/cluster.yaml",
        "explain -s {} -f {}",
        "explain --event '3 Too many pods'",
        "lint lint/mistakes.yaml",
        "check -s cluster.yaml -f check/fragile.yaml",
        "diff -s cluster.yaml --base shop.yaml -f check/fragile.yaml",
        "capacity web -s cluster.yaml -f shop.yaml",
        "size -s types.yaml -f pending/web.yaml",
        "audit -s audit/cluster.yaml",
        "whatif upgrade -s cluster.yaml -f shop.yaml",
        "rebalance -s rebalance/cluster.yaml",
    ]
    printed = set()
    for command in commands:
        files = iter(preempting)
        words = [next(files) if word == "{}" else word for word in shlex.split(command)]
        printed |= keys(json.loads(CliRunner().invoke(main, [*words, "-o", "json"]).stdout))
    assert printed - {*COMMANDS} == code_words("reference/json.md") - {*COMMANDS, "List"}


def test_the_promised_python_fields_exist(monkeypatch, preempting):
    monkeypatch.chdir(ROOT / "examples")
    stuck = "pending/cluster.yaml", "pending/web.yaml"
    results = {
        "Document": kubeplace.load("shop.yaml"),
        "Outcome": [kubeplace.plan(*stuck), kubeplace.plan(*preempting)],
        "Explanation": [kubeplace.explain(*stuck)],
        "Check": [kubeplace.check(*stuck, fixes=False)],
        "Diff": [kubeplace.diff(stuck[0], [], stuck[1], fixes=False)],
        "Capacity": [kubeplace.capacity("cluster.yaml", "web", manifests="shop.yaml")],
        "Size": [kubeplace.size("types.yaml", stuck[1])],
        "Audit": [kubeplace.audit("audit/cluster.yaml")],
        "Rebalance": [kubeplace.rebalance("rebalance/cluster.yaml")],
        "Finding": kubeplace.lint("lint/mistakes.yaml"),
        "InputError": [kubeplace.InputError("no answer")],
    }
    page = (ROOT / "docs/reference/python.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `([A-Z][\w.]+)` \| (.*) \|$", page)
    assert {path.partition(".")[0] for path, _ in rows} == set(results)
    for path, fields in rows:
        name, *steps = path.split(".")
        found = results[name]
        for step in steps:
            values = [value for each in found if (value := getattr(each, step))]
            found = [item for value in values for item in (value if isinstance(value, list) else [value])]
        assert [field for field in re.findall(r"\w+", fields) if not hasattr(found[0], field)] == [], path


def test_the_manuals_placement_tests_pass(monkeypatch):
    monkeypatch.chdir(ROOT)
    (code,) = [each.content for each in tokens(ROOT / "docs/reference/python.md") if "def test_" in each.content]
    exec(code, names := {})
    assert [test() for name, test in names.items() if name.startswith("test_")] == [None, None]


@pytest.mark.parametrize(("shell", "word"), [("bash", "2"), ("zsh", "2"), ("fish", "dr")])
def test_completion(shell, word):
    typed = {"_KUBEPLACE_COMPLETE": f"{shell}_complete", "COMP_WORDS": "kubeplace whatif dr", "COMP_CWORD": word}
    assert re.match(r"plain\Wdrain\b", CliRunner().invoke(main, prog_name="kubeplace", env=typed).stdout)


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
