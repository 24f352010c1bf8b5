"""The document tree as one self-contained page. The template, the style and the script lie beside this file."""

import re
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from kubeplace.model.meta import Key
from kubeplace.model.words import count
from kubeplace.observation.picture import Picture, picture_of
from kubeplace.observation.verdicts import verdicts
from kubeplace.report.document import Report
from kubeplace.report.formats.html.layout import about, divided, has_fix, mark, subjects
from kubeplace.report.formats.html.payload import payload
from kubeplace.report.terminal import printable
from kubeplace.results.heat_map import HeatMap

_SCRIPTS = "words model findings view address parts map verdict panel tables keyboard app"
"""The files of script/, which are joined in this order into one module."""
_BACKTICKED = re.compile(r"`([^`\n]+)`")


def render(report: Report) -> str:
    """ASCII, so that no shell's redirection can garble it. A report with no cluster gets no map."""
    style, script = _asset("page.css"), "\n".join(_asset(f"script/{name}.js") for name in _SCRIPTS.split())
    # A script's text is not searched for character references, so it has escapes of its own.
    script = "".join(each if each.isascii() else f"\\u{ord(each):04x}" for each in script)
    data = left_out = ""
    if state := report.state:
        picture = picture_of(state)
        judged = {pod.info.key: pod.decision for pod in picture.after.pods if pod.decision}
        judged |= verdicts(picture, state, {ref for each in report.sections for ref in subjects(each)})
        data, left_out = payload(report, picture, judged), _left_out(picture, judged)
    environment = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.filters.update(prose=_prose, kind=lambda block: type(block).__name__, mark=mark, about=about)
    remarks, tables = divided([report.overview, *report.rest] if report.overview else report.rest)
    text = environment.get_template("page.html.j2").render(
        report=report,
        first_cured=next(filter(has_fix, report.sections), None),
        remarks=remarks,
        tables=tables,
        count=count,
        left_out=left_out,
        data=Markup(data),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'",
    )
    return text.encode("ascii", "xmlcharrefreplace").decode()


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _visible(value: object) -> object:
    return printable(value) if type(value) is str else value


def _prose(text: str) -> Markup:
    return Markup(_BACKTICKED.sub(r"<code>\1</code>", str(escape(printable(text)))))


def _left_out(picture: Picture, judged: Mapping[Key, HeatMap]) -> str:
    pods = [pod for pod in picture.after.pods if pod.state != "Terminating"]
    missing = len(pods) - len(judged)
    told = [f"all node verdicts for {missing:,} of {count(len(pods), 'pod')}"] if missing else []
    if any(0 < len(each.scores) + len(each.evidence) < each.nodes for each in judged.values()):
        told.append("for most nodes, the scores by plugin and the facts behind a refusal")
    return f"Left out to keep this page small: {'; '.join(told)}. A pod's panel has its command." if told else ""
