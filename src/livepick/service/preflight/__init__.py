"""`livepick check`: tries a config against the real folder, and writes to neither it nor OUT."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path

from livepick.config.settings import Config
from livepick.errors import LivepickError
from livepick.formats.folders import NameRules
from livepick.protocol.base import Kind
from livepick.service.executors.local import LocalPool
from livepick.service.failures import diagnose
from livepick.service.inputs import Item, find_inputs
from livepick.service.preflight.findings import Finding, counted
from livepick.service.preflight.headers import HeaderSurvey, judge
from livepick.service.preflight.host import check_disk, check_out, check_ports, check_workers
from livepick.service.preflight.intent import Intent, read_intent
from livepick.service.preflight.trial import try_file

MAX_TRIALS = 3
MAX_NAMED = 5
NOUNS: dict[Kind, str] = {"picks": "exposure", "nuclei": "stack"}


async def preflight(config: Config) -> AsyncIterator[Finding]:
    try:
        intent = read_intent(config)
        if not intent.folder.is_dir():
            raise LivepickError(f"{intent.folder}: is not a folder")
        rules = NameRules(config, intent.kinds)
        items = find_inputs([intent.folder], rules)
    except (LivepickError, OSError) as error:
        yield Finding("problem", "settings", diagnose(error, Path())[1])
        return
    taken: dict[Kind, list[Item]] = {kind: [] for kind in intent.kinds}
    for item in items:
        if not (item.skipped or item.failure):
            taken[rules.kind(item.name)].append(item)
    for finding in (*_listing(intent, items, taken), *_references(intent)):
        yield finding

    survey = HeaderSurvey(intent)
    for kind, of_kind in taken.items():
        survey.look_at(kind, of_kind)
    said = list(survey.findings())
    for finding in said:
        yield finding
    sizes: list[int] = []
    async for finding in _trials(survey, [finding.text for finding in said], sizes):
        yield finding

    backlog = 0 if config.new_only else max(sum(map(len, taken.values())) - intent.done, 0)
    yield check_out(intent.out, intent.done)
    yield check_disk(intent.out, backlog, max(sizes, default=None))
    for finding in check_ports(config):
        yield finding
    yield await check_workers(config)


def _listing(
    intent: Intent, items: Sequence[Item], taken: dict[Kind, list[Item]]
) -> Iterator[Finding]:
    for kind, of_kind in taken.items():
        if of_kind:
            fate = "left alone (new_only)" if intent.config.new_only else "taken"
            text = f"{counted(len(of_kind), NOUNS[kind])} would be {fate}"
            yield Finding("ok", "folder", f"{text}, such as {of_kind[0].name}")
        else:
            text = f"{intent.folder} holds no {NOUNS[kind]} yet"
            yield Finding("warning", "folder", f"{text}, so the settings were tried on none")
    examples = {item.skipped: item.name for item in reversed(items)}
    for reason, files in Counter(item.skipped for item in items if item.skipped).most_common():
        yield Finding("ok", "ignored", f"{files:,} like {examples[reason]}: {reason}")
    failures = [item.failure for item in items if item.failure]
    for failure in failures[:MAX_NAMED]:
        yield Finding("warning", "folder", failure)
    if len(failures) > MAX_NAMED:
        yield Finding("warning", "folder", f"and {len(failures) - MAX_NAMED:,} more such")


def _references(intent: Intent) -> Iterator[Finding]:
    """Read on their own too, since the folder is often still empty."""
    config = intent.config
    files = [("model", intent.models.get(kind), kind) for kind in intent.kinds]
    for topic, path, what in [*files, ("gain", config.gain, ""), ("defects", config.defects, "")]:
        if path:
            try:
                yield Finding("ok", topic, f"{path} {_read_reference(what or topic, path)}")
            except Exception as error:
                yield Finding("problem", topic, f"{path}: {judge(error, path)[1]}")
        elif topic == "model":
            yield Finding("ok", topic, f"none for {what}: it starts untaught")


def _read_reference(what: str, path: Path) -> str:
    if what == "gain":
        from livepick.formats.detector import read_gain

        height, width = read_gain(path, for_eer=False).shape
        return f"is {width}×{height}"
    if what == "picks":
        from livepick.jobs.micrograph import load_picker

        load_picker(path)
    elif what == "nuclei":
        from livepick.formats.nuclei_models import read_nuclei_model

        read_nuclei_model(path)
    else:
        path.open("rb").close()
    return "can be read"


async def _trials(
    survey: HeaderSurvey, said: list[str], sizes: list[int]
) -> AsyncIterator[Finding]:
    """On one file of each of the commonest sorts. `sizes` receives the bytes that each wrote."""
    sorts = sorted(survey.alike.items(), key=lambda sort: -len(sort[1]))
    pool = LocalPool(1)
    try:
        for (kind, _), items in sorts[:MAX_TRIALS]:
            for item in items[:MAX_TRIALS]:
                try:
                    trial = await try_file(item, kind, survey.intent, pool)
                except Exception as error:
                    level, reason = judge(error, item.source)
                    yield Finding(level, "trial", f"{item.name}: {reason}")
                    if level == "problem":
                        return
                    continue
                sizes.append(trial.written_bytes)
                text = f"{item.name}: {trial.count:,} {kind} in {trial.seconds:.2g} s on one core"
                yield Finding("ok" if trial.count else "warning", "trial", text)
                for remark in trial.remarks:
                    if not any(text.endswith(remark) for text in said):
                        yield Finding("warning", "trial", f"{item.name}: {remark}")
                break
        if sorts and not sizes:
            yield Finding("problem", "trial", "no file that was tried gave a result")
    finally:
        await pool.close()
