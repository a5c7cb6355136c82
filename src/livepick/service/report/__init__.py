"""`livepick report`: one HTML file that sums up an OUT, whether or not its daemon runs."""

import base64
import time
from contextlib import closing
from importlib import resources
from importlib.metadata import version
from pathlib import Path

import jinja2

from livepick.errors import LivepickError
from livepick.formats.atomic import write_text
from livepick.formats.layout import Layout
from livepick.service.ledger import Ledger
from livepick.service.opening import kinds_that_go_on, last_config
from livepick.service.report.micrographs import micrograph_section
from livepick.service.report.parts import Section
from livepick.service.report.session import session_section, trouble_section
from livepick.service.report.stacks import stack_section
from livepick.service.sample import Sample


def write_report(out: Path, target: Path) -> None:
    layout, config = Layout(out), last_config(out)
    if config.folder is None:
        raise LivepickError(f"{out}: no daemon has run on it yet")
    if target.resolve().is_relative_to(config.folder.resolve()):
        raise LivepickError(f"{target}: lies inside the watched folder, which is never written to")
    with closing(Ledger(layout.ledger, read_only=True)) as ledger:
        sample = Sample(config.folder, layout, config, ledger, kinds_that_go_on(ledger))
        records = ledger.files.page(None)
        done = [record for record in records if record.state == "done"]
        done.sort(key=lambda record: record.mtime_ns)  # a backlog is found in order of name
        sections = [
            session_section(records),
            micrograph_section(sample, [record for record in done if record.kind == "picks"]),
            stack_section(sample, [record for record in done if record.kind == "nuclei"]),
            trouble_section(sample, records),
        ]
    write_text(target, _page(sample, [section for section in sections if section]))


def _page(sample: Sample, sections: list[Section]) -> str:
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
    source = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return templates.from_string(source).render(
        title=sample.folder.name,
        folder=sample.folder,
        out=sample.layout.out,
        written=time.strftime("%Y-%m-%d %H:%M %Z"),
        version=version("livepick"),
        sections=sections,
    )
