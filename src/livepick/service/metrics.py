"""Prometheus metrics. The daemon alone keeps them; workers report through their results."""

from collections.abc import Mapping
from typing import get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from livepick.protocol.base import Kind
from livepick.protocol.events import Event
from livepick.service.ledger.files import Failure

SECONDS = 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 5, 10, 30, 60, 300, 1800
COUNTS = 0, 5, 10, 25, 50, 100, 200, 400, 800, 1600, 5000
PIXELS = 0.5, 1, 2, 4, 8, 16, 32, 64, 128
SHARES = 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8
STAGES = "read", "align", "pick", "fit", "store"


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter, gauge, histogram = self._counter, self._gauge, self._histogram

        self.files = gauge("files", "Files seen, by state.", "state")
        self.backlog = gauge("backlog_files", "Files waiting for a first result.")
        self.backlog_age = gauge("backlog_oldest_seconds", "Time the oldest of them has waited.")
        self.stale = gauge("stale_results", "Results still to be brought up to date.")
        self.rejected = gauge("rejected_micrographs", "Results kept out of the hand-over.")
        self.exposure_age = gauge("last_exposure_age_seconds", "Time since an input last arrived.")
        self.scan_age = gauge("last_good_scan_age_seconds", "Time since the folder was last read.")
        self.healthy = gauge("healthy", "1 while folder, OUT and workers are all within reach.")
        self.free_disk = gauge("disk_free_bytes", "Space left where OUT is.")
        self.disk = gauge("disk_size_bytes", "Size of the file system of OUT.")
        self.model_version = gauge("model_version", "The live model; 0 is untaught.", "kind")
        self.precision = gauge("model_precision_ratio", "Cross-validated; NaN if unknown.", "kind")
        self.recall = gauge("model_recall_ratio", "Cross-validated; NaN if unknown.", "kind")

        self.results = counter("results", "Exposures and stacks given a first result.", "kind")
        self.failures = counter("failures", "Files that failed, by kind of cause.", "cause")
        self.corrections = counter("corrections", "Corrections and undos accepted.", "action")
        self.training_failures = counter("training_failures", "Trainings that ended in an error.")
        self.restarts = counter("worker_restarts", "Worker processes replaced.")

        self.latency = histogram("latency_seconds", "From arrival to publication.", SECONDS)
        self.stages = histogram("stage_seconds", "Time per file and stage.", SECONDS, "stage")
        self.training = histogram("training_seconds", "Time per training.", SECONDS)
        self.picks = histogram("picks_per_micrograph", "Picks in new micrographs.", COUNTS)
        self.nuclei = histogram("nuclei_per_stack", "Nuclei in new stacks.", COUNTS)
        self.drift = histogram("drift_pixels", "Total drift of new movies.", PIXELS)
        self.junk = histogram("junk_ratio", "Share of carbon and ice in new micrographs.", SHARES)

        # A series that starts at its first event would hide that event from rate().
        for metric, labels in (
            (self.results, get_args(Kind)),
            (self.failures, get_args(Failure)),
            (self.corrections, ("correction", "undo")),
            (self.stages, STAGES),
        ):
            for label in labels:
                metric.labels(label)

    def observe_stages(self, seconds: Mapping[str, float]) -> None:
        for stage, time in seconds.items():
            self.stages.labels(stage).observe(time)

    def observe_event(self, event: Event, _: str) -> None:
        if event.type in ("correction", "undo"):
            self.corrections.labels(event.type).inc()
        elif event.cause == "new":
            self.results.labels(event.type).inc()
            for metric, value in (
                (self.picks if event.type == "picks" else self.nuclei, event.count),
                (self.drift, event.total_drift_px),
                (self.junk, event.junk_share),
            ):
                if value is not None:
                    metric.observe(value)

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"livepick_{name}", text, labels, registry=self.registry)

    def _gauge(self, name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"livepick_{name}", text, labels, registry=self.registry)

    def _histogram(
        self, name: str, text: str, buckets: tuple[float, ...], *labels: str
    ) -> Histogram:
        return Histogram(f"livepick_{name}", text, labels, registry=self.registry, buckets=buckets)
