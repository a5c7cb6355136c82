"""A real Prometheus scrapes a real daemon that picks, aligns, fits, fails and learns."""

import json
import math
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families
from support.daemon import Daemon, free_ports, wait_for
from support.samples import NUCLEI, PARTICLES, fetch, monitoring_url, movie, write_stack

from livepick.simulate.micrographs import simulate_micrograph

ROOT = Path(__file__).resolve().parents[2]
DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/livepick.json").read_text())
RULES = ROOT / "deploy/prometheus/alerts.yml"
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]


class Prometheus:
    def __init__(self, program, folder, target):
        config = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "1s"}
        config["rule_files"] = [str(RULES)]
        config["scrape_configs"][0]["static_configs"][0]["targets"] = [target]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        self._address = f"127.0.0.1:{free_ports()['metrics']}"
        options = [
            f"--config.file={folder}/prometheus.yml",  # Debian's defaults are the system's own
            f"--storage.tsdb.path={folder}/series",
            f"--web.listen-address={self._address}",
        ]
        self.process = subprocess.Popen([program, *options, "--log.level=error"])

    def ask(self, endpoint, **arguments):
        status, text = fetch(f"http://{self._address}/api/v1/{endpoint}?{urlencode(arguments)}")
        assert status == 200, text
        return json.loads(text)["data"]

    def values(self, query):
        found = self.ask("query", query=query.replace("$instance", "microscope"))["result"]
        return [float(series["value"][1]) for series in found]

    def has_scraped(self):
        with suppress(OSError, AssertionError):  # still starting
            return self.values("livepick_healthy") == [1]


@pytest.fixture(scope="module")
def night(program, tmp_path_factory):
    root, executable = tmp_path_factory.mktemp("night"), program("prometheus")
    with Daemon(root, *PARTICLES, *NUCLEI, "--repick-pause", 600) as daemon:
        prometheus = Prometheus(executable, root, urlsplit(monitoring_url(daemon)).netloc)
        try:
            wait_for(prometheus.has_scraped)
            truths = {}
            for seed in range(3):
                pixels, truth = simulate_micrograph(np.random.default_rng(seed), (400, 400), 24)
                truths[daemon.deliver(f"secret-{seed}.mrc", pixels).name] = truth
            daemon.deliver("secret-movie.mrc", movie())
            write_stack(daemon.folder / "secret.ome.tif")
            (daemon.folder / "secret-bad.mrc").write_bytes(b"not an image" * 200)
            daemon.wait(done=5, failed=1)
            for name, truth in truths.items():
                shown = daemon.client.pick(name)
                picks = [(pick.x, pick.y) for pick in shown.picks]
                daemon.client.correct(shown, add=truth.tolist(), remove=picks, reviewed=True)
            daemon.client.sync()
            daemon.kill_children("worker")
            daemon.deliver("secret-last.mrc", pixels)
            daemon.wait(done=6)
            wait_for(lambda: prometheus.values('livepick_files{state="done"}') == [6])
            yield daemon, prometheus
        finally:
            prometheus.process.kill()
            prometheus.process.wait()


def test_promtool_accepts_the_metrics_and_they_name_no_file(night, program):
    page = fetch(monitoring_url(night[0]))[1]
    command = [program("promtool"), "check", "metrics"]
    done = subprocess.run(command, input=page, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    assert "secret" not in page


def test_the_metrics_agree_with_the_events(night):
    daemon, prometheus = night
    new = [event for event in daemon.events("picks", "nuclei") if event.cause == "new"]
    model = daemon.events("model")[-1]
    expected = {
        'files{state="failed"}': 1,
        "backlog_files": 0,
        "backlog_oldest_seconds": 0,
        'failures_total{cause="input"}': 1,
        'results_total{kind="picks"}': 5,
        'results_total{kind="nuclei"}': 1,
        "latency_seconds_count": 6,
        'stage_seconds_count{stage="align"}': 1,
        "picks_per_micrograph_sum": sum(e.count for e in new if e.type == "picks"),
        "nuclei_per_stack_sum": sum(e.count for e in new if e.type == "nuclei"),
        "drift_pixels_sum": sum(event.total_drift_px or 0 for event in new),
        'corrections_total{action="correction"}': 3,
        "training_failures_total": 0,
        'model_version{kind="picks"}': model.model_version,
        'model_precision_ratio{kind="picks"}': model.precision,
        'model_recall_ratio{kind="picks"}': model.recall,
        "worker_restarts_total": 1,
    }
    found = {key: prometheus.values(f"livepick_{key}")[0] for key in expected}
    assert found == pytest.approx(expected)


def test_every_query_of_the_dashboard_returns_numbers(night):
    answers = {query: night[1].values(query) for query in QUERIES}
    assert len(answers) > 30
    assert not [q for q, values in answers.items() if not values or any(map(math.isnan, values))]
    selector = re.fullmatch(
        r"label_values\((.+), instance\)", DASHBOARD["templating"]["list"][1]["query"]
    )
    assert night[1].ask("label/instance/values", **{"match[]": selector[1]}) == ["microscope"]


def test_the_rules_run_on_metrics_that_exist(night):
    prometheus = night[1]
    rules = prometheus.ask("rules")["groups"][0]["rules"]
    assert {rule["health"] for rule in rules} == {"ok"}
    names = set(re.findall(r"livepick_\w+", RULES.read_text()))
    assert {name for name in names if prometheus.values(name)} == names


def test_the_manual_lists_every_metric(night):
    manual = (ROOT / "docs/operations.md").read_text()
    families = text_string_to_metric_families(fetch(monitoring_url(night[0]))[1])
    ours = [f.name.removeprefix("livepick_") for f in families if f.name.startswith("livepick_")]
    assert [name for name in ours if f"`{name}" not in manual] == []
