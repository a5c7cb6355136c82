"""The report's section on fitted nuclei."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from livepick.service.ledger.files import FileRecord
from livepick.service.report import charts
from livepick.service.report.parts import Figure, Picture, Section, Table, spread
from livepick.service.report.teaching import add_teaching
from livepick.service.sample import Sample

MAX_MEASURED = 20_000  # nuclei read back for the histograms
MAX_FILES = 500
EXAMPLES = 3


def stack_section(sample: Sample, done: Sequence[FileRecord]) -> Section | None:
    if not done:
        return None
    counts = [record.count or 0 for record in done]
    measured = spread(done, min(len(done) * MAX_MEASURED // (sum(counts) or 1) + 1, MAX_FILES))
    volumes = [volume for record in measured for volume in sample.ledger.results.volumes(record)]
    nuclei = [nucleus for volume in volumes for nucleus in volume.nuclei]
    flags = Counter(flag for nucleus in nuclei for flag in nucleus.flags)
    section = Section(
        "Nuclei",
        [
            Figure(f"{sum(counts):,}", f"nuclei in {len(done):,} files"),
            Figure(f"{median(counts):,.0f}", "median per file"),
        ],
        f"Sizes are those of {len(nuclei):,} nuclei in {len(measured):,} of the files, "
        "flagged ones included.",
        charts=[charts.over_time("Nuclei per file", counts)],
        pictures=list(_overlays(sample, done)),
        wide_pictures=True,
        tables=[
            Table("Flags", ("Flag", "Nuclei"), [(f, f"{n:,}") for f, n in flags.most_common()])
        ],
    )
    if nuclei:
        sizes = [nucleus.volume_um3 for nucleus in nuclei]
        section.figures.append(Figure(f"{median(sizes):,.0f} µm³", "median volume"))
        section.charts += [
            charts.histogram("Volume", sizes, "µm³"),
            charts.histogram("Longest axis", [nucleus.axes_um[0] for nucleus in nuclei], "µm"),
            charts.histogram("Fit quality", [nucleus.fit_quality for nucleus in nuclei], "0 to 1"),
        ]
    add_teaching(section, sample, "nuclei", done)
    return section


def _overlays(sample: Sample, done: Sequence[FileRecord]) -> Iterator[Picture]:
    for record in spread(sorted(done, key=lambda record: record.count or 0), EXAMPLES):
        path = sample.layout.stack_outputs(record.output_name).overlay
        if path.is_file():
            yield Picture(path.read_bytes(), "jpeg", f"{record.name}: {record.count:,} nuclei")
