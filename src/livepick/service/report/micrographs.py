"""The report's section on picked micrographs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from livepick.errors import LivepickError
from livepick.jobs.preview import overlay_jpeg
from livepick.protocol.picks import Optics
from livepick.service.ledger.files import FileRecord
from livepick.service.report import charts
from livepick.service.report.parts import EXAMPLES, Figure, Picture, Section, Table, spread
from livepick.service.report.teaching import add_teaching
from livepick.service.sample import Sample

OVERLAY_SIDE = 900


def micrograph_section(sample: Sample, done: Sequence[FileRecord]) -> Section | None:
    if not done:
        return None
    counts = [record.count or 0 for record in done]
    kept = [record.count or 0 for record in done if not record.rejected]
    diameter = sample.ledger.results.detection(done[-1]).diameter_px
    section = Section(
        "Particles",
        [
            Figure(f"{sum(kept):,}", f"picks in {len(kept):,} accepted micrographs"),
            Figure(f"{median(counts):,.0f}", "median per micrograph"),
            Figure(f"{len(done) - len(kept):,}", "micrographs rejected"),
        ],
        f"Particles span {diameter:.0f} px. The examples run from the fewest picks to the most.",
        charts=list(_charts(done, counts)),
        pictures=list(_overlays(sample, done)),
        tables=[
            Table("Optics", ("Å per pixel", "From", "kV", "e/Å²", "Files"), _optics(done)),
            Table("Remarks", ("Remark", "Files"), _remarks(sample)),
        ],
    )
    add_teaching(section, sample, "picks", done)
    return section


def _charts(done: Sequence[FileRecord], counts: list[int]) -> Iterator[Picture]:
    rejected = [bool(record.rejected) for record in done]
    yield charts.over_time("Picks per micrograph", counts, rejected)
    yield charts.histogram("Micrographs by their number of picks", counts, "picks")
    junk = [100 * (record.junk_share or 0) for record in done]
    yield charts.over_time("Carbon and ice, in % of the area", junk, rejected)
    intensity = [record.mean_intensity or 0 for record in done]
    yield charts.over_time("Mean intensity", intensity, rejected)
    if movies := [record for record in done if record.total_drift_px is not None]:
        drift = [record.total_drift_px or 0 for record in movies]
        yield charts.over_time("Total drift, in px", drift, [bool(r.rejected) for r in movies])
    yield charts.progress("Exposures written", [record.mtime_ns / 1e9 for record in done])


def _overlays(sample: Sample, done: Sequence[FileRecord]) -> Iterator[Picture]:
    for record in spread(sorted(done, key=lambda record: record.count or 0), EXAMPLES):
        detection = sample.ledger.results.detection(record)
        stored, xy = sample.micrograph(record, detection), sample.standing(record, detection).picks
        try:
            jpeg = overlay_jpeg(stored, detection.diameter_px, xy[:, :2], OVERLAY_SIDE)
        except (LivepickError, OSError):
            continue  # the file is gone, and so is its reduced copy
        rejected = ", rejected" if record.rejected else ""
        yield Picture(jpeg, "jpeg", f"{record.name}: {len(xy):,} picks{rejected}")


def _optics(done: Sequence[FileRecord]) -> list[tuple[str, ...]]:
    """Doses differ a little from movie to movie, so they are rounded before they are grouped."""
    groups: Counter[tuple[str, ...]] = Counter()
    for text, files in Counter(record.optics for record in done).items():
        optics = Optics.model_validate_json(text or "{}")
        pixel_size, voltage, dose = (
            f"{value:.{digits}g}" if value else "unknown"
            for value, digits in ((optics.pixel_size, 4), (optics.voltage, 3), (optics.dose, 2))
        )
        groups[pixel_size, optics.origins.get("pixel_size", ""), voltage, dose] += files
    return [(*values, f"{files:,}") for values, files in groups.most_common()]


def _remarks(sample: Sample) -> list[tuple[str, str]]:
    query = """SELECT flag.value, count(*) FROM files JOIN results ON file_id = files.id,
        json_each(results.json, '$.exposure.flags') AS flag
        WHERE state = 'done' AND kind = 'picks' GROUP BY 1 ORDER BY 2 DESC"""
    return [(text, f"{files:,}") for text, files in sample.ledger.execute(query)]
