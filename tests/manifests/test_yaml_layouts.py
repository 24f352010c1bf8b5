from random import Random

import pytest
import yaml

from kubeplace.manifests import dump, yaml_layouts
from kubeplace.manifests.yaml_builder import Builder, Refused, encode
from tests.builders import deployment, node, pod

OBJECTS = [
    pod("web-1", on="n1", cpu="100m", status={"message": "a long one: " * 9, "conditions": [{"status": "True"}]}),
    deployment("db", 3, hostNetwork=True, volumes=[{"name": "scratch", "emptyDir": {}}]),
    node("n1") | {"data": {"script": "a: b\nc: 'd'\n", "naïve": "é"}},
]
VALUES = [
    *("web", "y", "No", "null", "~", "0644", "0x1F", "1_000", "1e3", "1.5", "1e999", ".inf", "-1", "12:30", "9" * 20),
    *("a:", "a:b", "a: b", "a#b", "a #b", "a,b", "a]", "=", "<<", "-", "- a", "@a", "é", "", "a\n      b", "a\n\n"),
    *('"1"', '""', '"a: b"', '"a\\n"', '"a', 'a"', '"a" b', "'y'", "''", "'a''b'", "'a", "a'", "'\"'", "'\\'"),
    *("|", "|+", ">-", "|\n        a: b", "{", "}", "[", "]", "{}", "{a: b\n        }", "[a: b:c\n        ]"),
    *("&a b", "&a", "*a", "!!str 1", "!!int", "!!binary |\n        a: b", "a\x85- b", "a\u2028b: c", "a\x00"),
]
LINES = [
    *("", "# a: b", "#\x00", "...", "%a", "\t", "?", ": a", "? a", "- a", "- a: b", "-", "- - a: b", "- {a: b}"),
    *("<<: {name: a}", "<<: a", "name: twice", "items:", "items: []", "kind: List", "\ufeffa: b", "\u00a0a: b"),
]


def as_list(items):
    return {"apiVersion": "v1", "items": items, "kind": "List"}


def mangled(random):
    data = as_list(random.choices(OBJECTS, k=2)) if random.random() < 0.7 else random.choice(OBJECTS)
    text = dump(data, "yaml") if random.random() < 0.5 else yaml.dump(data, Dumper=Unaliased, allow_unicode=True)
    lines = text.split("\n")
    for _ in range(random.randint(1, 3)):
        at, indent = random.randrange(len(lines)), " " * random.choice((0, 0, 2, 4, 6, 8))
        match random.randrange(8):
            case 0:
                del lines[at : at + random.choice((1, 1, 1000)) if at else 0]
            case 1 | 2:
                lines.insert(at, indent + random.choice(LINES))
            case _:
                lines[at] = f"{lines[at].partition(':')[0]}: {random.choice(VALUES)}"
    return "# Source: a.yaml\n" + "\n".join(lines)


class Unaliased(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


def exactly(text):
    builder = Builder(text, 0)
    try:
        return encode(builder.build()), builder.item_spans, builder.has_aliases or builder.repeats_keys
    except (Refused, yaml.YAMLError) as error:
        return error


def test_the_shortcut_gives_what_the_exact_reader_does_or_nothing():
    random, taken = Random(1), 0
    for text in (mangled(random) for _ in range(2000)):
        if found := yaml_layouts.read(text):
            taken += 1
            assert (encode(found[0]), found[1], False) == exactly(text), text
    assert taken > 300


@pytest.mark.parametrize("write", [as_list, lambda items: items[0]], ids=["in a List", "alone"])
def test_objects_that_differ_in_their_values_are_parsed_once(write):
    def read(number):
        data = write([pod(f"web-{number}", on=f"n{number}", cpu=str(number), priority=number)])
        assert encode(yaml_layouts.read(f"# Source: web-{number}.yaml\n{dump(data, 'yaml')}")[0]) == encode(data)
        return yaml_layouts._around_blanks.cache_info().misses

    assert read(1) == read(2)
