"""Opening an OUT: making sure that it is ours alone, and squaring it with the config."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from livepick.config.settings import Config
from livepick.errors import LivepickError, SetupError
from livepick.formats.atomic import PARTIAL_PREFIX
from livepick.formats.folders import TEMPORARY
from livepick.formats.layout import OUT_MARKER, OWN_FOLDERS, Layout
from livepick.jobs.source import fingerprint
from livepick.protocol.base import Kind
from livepick.service.ledger import Ledger
from livepick.service.ledger.database import STORAGE_ERRORS
from livepick.service.plan import REFERENCES
from livepick.service.sample import Sample
from livepick.service.setup import Setup, read_setup
from livepick.service.versions import Versions


class OutInUseError(LivepickError):
    pass


@contextmanager
def open_sample(config: Config) -> Iterator[Sample]:
    folder, layout = folder_and_layout(config)
    if not layout.ledger.exists():
        read_setup(config)
        if not folder.is_dir():
            raise SetupError(f"{folder}: is not a folder")
    layout.create()
    with _locked(layout.out), closing(Ledger(layout.ledger)) as ledger:
        check_same_folder(folder, ledger)
        setup = read_setup(config, kinds_that_go_on(ledger))
        sample = Sample(folder, layout, config, ledger, setup.kinds)
        try:
            with ledger.transaction():
                _adopt(sample, setup)
        except STORAGE_ERRORS as error:
            raise LivepickError(f"{layout.out}: cannot be written: {error}") from None
        yield sample


def is_in_use(out: Path) -> bool:
    if not Layout(out).ledger.exists():
        return False
    try:
        with _locked(out):
            return False
    except OutInUseError:
        return True


def last_config(out: Path) -> Config:
    """The settings with which the daemon last ran. Its model is already in OUT."""
    with closing(Ledger(Layout(out).ledger, read_only=True)) as ledger:
        stored = ledger.note("config", {})
    return Config.model_validate(stored | {"out": out.absolute(), "model": None})


def reference_fingerprints(config: Config, earlier: dict[str, str]) -> dict[str, str]:
    """Of the gain and the defects. One that is out of reach for now counts as unchanged."""
    paths = {key: path for key in REFERENCES if (path := getattr(config, key))}
    found = {key: earlier[key] for key in paths if key in earlier}
    for key, path in paths.items():
        with suppress(OSError):
            found[key] = fingerprint(path)
    return found


def reopen_outdated(sample: Sample, *, all_failures: bool) -> None:
    """Inside a transaction: what other settings made, or kept from being made, waits again."""
    sample.plan.reload()
    for kind in sample.plan.kinds:
        settings = sample.plan.recipes[kind].settings
        sample.ledger.files.reopen(kind, settings, all_failures)


def remove_partial_files(out: Path) -> None:
    """Those that a killed daemon left behind. The marker dates this start by OUT's own clock."""
    started = (out / OUT_MARKER).stat().st_mtime_ns
    for folder, _, names in os.walk(out):
        for path in (Path(folder, name) for name in names if name.startswith(PARTIAL_PREFIX)):
            with suppress(OSError):
                if path.lstat().st_mtime_ns < started:
                    path.unlink()


def _adopt(sample: Sample, setup: Setup) -> None:
    config, ledger = sample.config, sample.ledger
    given_before = ledger.note("given", {})
    given: dict[str, object] = {"threshold": config.threshold}
    sizes = {"diameter": vars(setup.diameter)} if setup.diameter else {}
    # A value that was set live outlasts a restart, unless the config has changed it too.
    for key, value in (given | sizes).items():
        if value != given_before.get(key):
            ledger.set_note(key, value)
    ledger.set_note("given", given_before | given | sizes)
    ledger.set_note("config", config.model_dump(mode="json", exclude_defaults=True))
    ledger.set_note("references", reference_fingerprints(config, ledger.note("references", {})))
    if config.model:
        Versions(sample).seed(config.model)
    ledger.files.drop_ignored(TEMPORARY)
    sample.plan.reload()
    reading = [recipe.read for recipe in sample.plan.recipes.values()]
    reopen_outdated(sample, all_failures=reading != ledger.note("reading"))
    ledger.set_note("reading", reading)


def kinds_that_go_on(ledger: Ledger) -> list[Kind]:
    kept: dict[Kind, object] = {
        "picks": ledger.note("diameter"),
        "nuclei": ledger.models.lineage("nuclei").seed,
    }
    return [kind for kind in kept if kept[kind]]


def folder_and_layout(config: Config) -> tuple[Path, Layout]:
    if config.folder is None or config.out is None:
        raise SetupError("give the folder to watch and --out")
    check_apart(config.folder, config.out)
    return config.folder, Layout(config.out)


def check_apart(folder: Path, out: Path) -> None:
    folder, out = folder.resolve(), out.resolve()
    if out.is_relative_to(folder):
        raise SetupError(f"--out {out} lies inside the watched folder, which is never written to")
    if any(folder.is_relative_to(out / name) for name in OWN_FOLDERS):
        raise SetupError(f"{folder} is one of the folders that livepick writes under --out")


def check_same_folder(folder: Path, ledger: Ledger) -> None:
    """A folder may move, or be mounted elsewhere; another beside it is another sample."""
    earlier = Path(ledger.note("config", {}).get("folder", folder))
    if earlier == folder:
        return
    if not folder.is_dir():
        raise SetupError(f"{folder}: is not a folder")
    results = ledger.files.page("done", limit=20)
    if any((earlier / r.name).exists() for r in results) and not earlier.samefile(folder):
        raise SetupError(f"--out holds the results of {earlier}; use another --out for {folder}")


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    with (out / "daemon.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OutInUseError(f"{out}: another livepick is using this OUT") from None
        yield
