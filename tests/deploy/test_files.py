"""The deployment files, each before the program that will read it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from livepick.cli.watch import command as watch

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.mark.parametrize(
    "arguments", [("check", "config", "prometheus.yml"), ("test", "rules", "alerts.test.yml")]
)
def test_promtool_accepts(program, arguments):
    done = run(program("promtool"), *arguments, cwd=DEPLOY / "prometheus")
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_alert_is_seen_to_fire_in_a_unit_test():
    rules, cases = (
        yaml.safe_load((DEPLOY / "prometheus" / name).read_text())
        for name in ("alerts.yml", "alerts.test.yml")
    )
    checks = [check for case in cases["tests"] for check in case["alert_rule_test"]]
    fired = {check["alertname"] for check in checks if check.get("exp_alerts")}
    assert fired == {rule["alert"] for rule in rules["groups"][0]["rules"]}


def test_systemd_accepts_the_unit_and_finds_it_hardened(program, tmp_path):
    text = (DEPLOY / "livepick@.service").read_text()
    unit = tmp_path / "livepick@krios1.service"
    unit.write_text(text.replace("/opt/livepick/bin/livepick", f"{sys.executable} -m livepick"))
    verified = run(program("systemd-analyze"), "verify", unit)
    assert verified.returncode == 0, verified.stderr
    assert unit.name not in verified.stderr  # an unknown key is only a warning
    rated = run(program("systemd-analyze"), "security", "--offline=true", "--threshold=25", unit)
    assert rated.returncode == 0, rated.stdout


@pytest.fixture
def compose(program):
    def config(**variables):
        command = program("docker-compose"), "-f", "compose.yaml", "--env-file", "env.example"
        return run(*command, "config", cwd=DEPLOY, env={"PATH": os.environ["PATH"], **variables})

    return config


def test_compose_has_no_default_password(compose):
    refused = compose()
    assert refused.returncode != 0
    assert "choose a password" in refused.stderr


def test_compose_listens_on_loopback_and_mounts_what_exists(compose):
    done = compose(GRAFANA_PASSWORD="chosen")
    assert done.returncode == 0, done.stderr
    services = yaml.safe_load(done.stdout)["services"]
    assert "--web.listen-address=127.0.0.1:9090" in services["prometheus"]["command"]
    assert services["grafana"]["environment"]["GF_SERVER_HTTP_ADDR"] == "127.0.0.1"
    given = watch.make_context("watch", services["livepick"]["command"][1:]).params
    assert given["bind"] is given["metrics_bind"] is None
    assert f":{given['metrics_port']}" in (DEPLOY / "prometheus/prometheus.yml").read_text()
    mounted = re.findall(r"- (\./\S+?):", (DEPLOY / "compose.yaml").read_text())
    assert len(mounted) == 3
    assert all((DEPLOY / path).is_dir() for path in mounted)


def test_the_image_is_built_from_all_that_its_context_admits():
    copies = re.findall(r"^COPY (?!--)(.+) \S+$", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    admitted = re.findall(r"^!(.+)", (DEPLOY.parent / ".dockerignore").read_text(), re.MULTILINE)
    assert " ".join(copies).split() == admitted
    assert all((DEPLOY.parent / name).exists() for name in admitted)
