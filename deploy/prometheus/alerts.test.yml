# promtool test rules alerts.test.yml
# In each case `bad` must raise the alert, and the other instances must not.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a restart is not an outage
    interval: 1m
    input_series:
      - {series: 'up{job="livepick", instance="bad"}', values: 1 0x5}
      - {series: 'up{job="livepick", instance="restarted"}', values: 1 1 1 1 0 0}
    alert_rule_test:
      - alertname: LivepickDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: livepick, instance: bad, severity: critical}
            exp_annotations: {summary: "bad: the daemon does not answer"}

  - name: a lost share raises one alert, not three
    interval: 1m
    input_series:
      - {series: 'livepick_last_good_scan_age_seconds{instance="bad"}', values: 0+60x30}
      - {series: 'livepick_last_exposure_age_seconds{instance="bad"}', values: 0+60x30}
      - {series: 'livepick_healthy{instance="bad"}', values: 0x30}
      - {series: 'livepick_results_total{instance="bad", kind="picks"}', values: 0 100x29}
      - {series: 'livepick_last_good_scan_age_seconds{instance="fine"}', values: 2x30}
    alert_rule_test:
      - alertname: LivepickShareLost
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: bad, severity: critical}
            exp_annotations: {summary: "bad: the watched folder is unreachable"}
      - {alertname: LivepickHeldUp, eval_time: 30m}
      - {alertname: LivepickCollectionStalled, eval_time: 30m}

  - name: an empty cluster
    interval: 1m
    input_series:
      - {series: 'livepick_healthy{instance="bad"}', values: 0x10}
      - {series: 'livepick_last_good_scan_age_seconds{instance="bad"}', values: 2x10}
      - {series: 'livepick_healthy{instance="briefly"}', values: 1x7 0 0 0}
    alert_rule_test:
      - alertname: LivepickHeldUp
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: bad, severity: critical}
            exp_annotations:
              summary: "bad: OUT or the workers are out of reach; see livepick status"

  - name: a run stops, and the alert ends by itself
    interval: 1m
    input_series:
      - {series: 'livepick_last_exposure_age_seconds{instance="bad"}', values: 5x30 60+60x150}
      - {series: 'livepick_results_total{instance="bad", kind="picks"}', values: 0+8x30 240x150}
      - {series: 'livepick_last_exposure_age_seconds{instance="idle"}', values: 0+60x180}
      - {series: 'livepick_results_total{instance="idle", kind="picks"}', values: 0x180}
    alert_rule_test:
      - {alertname: LivepickCollectionStalled, eval_time: 40m}
      - alertname: LivepickCollectionStalled
        eval_time: 50m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: "bad: no new file for 15 minutes"}
      - {alertname: LivepickCollectionStalled, eval_time: 170m}

  - name: a backlog that shrinks is no alarm
    interval: 1m
    input_series:
      - {series: 'livepick_backlog_files{instance="bad"}', values: 0+3x40}
      - {series: 'livepick_backlog_oldest_seconds{instance="bad"}', values: 0+60x40}
      - {series: 'livepick_backlog_files{instance="catching up"}', values: 5000-50x40}
      - {series: 'livepick_backlog_oldest_seconds{instance="catching up"}', values: 0+60x40}
    alert_rule_test:
      - alertname: LivepickBacklogGrowing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: "bad: files arrive faster than they are processed"}

  - name: failures count against the results
    interval: 1m
    input_series:
      - {series: 'livepick_failures_total{instance="bad", cause="setup"}', values: 0+2x20}
      - {series: 'livepick_results_total{instance="bad", kind="picks"}', values: 0x20}
      - {series: 'livepick_failures_total{instance="busy", cause="input"}', values: 0+1x20}
      - {series: 'livepick_results_total{instance="busy", kind="picks"}', values: 0+50x20}
      - {series: 'livepick_failures_total{instance="once", cause="input"}', values: 0x10 1x9}
      - {series: 'livepick_results_total{instance="once", kind="picks"}', values: 0x20}
    alert_rule_test:
      - alertname: LivepickFailuresRising
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: "bad: more than one file fails for every ten that succeed"}

  - name: picks fall from 200 to 10; a pause or a thin sample is no collapse
    interval: 1m
    input_series:
      - series: 'livepick_picks_per_micrograph_sum{instance="bad"}'
        values: 0+1000x60 60050+50x29
      - {series: 'livepick_picks_per_micrograph_count{instance="bad"}', values: 0+5x90}
      - {series: 'livepick_picks_per_micrograph_sum{instance="pause"}', values: 0+1000x60 60000x29}
      - {series: 'livepick_picks_per_micrograph_count{instance="pause"}', values: 0+5x60 300x29}
      - {series: 'livepick_picks_per_micrograph_sum{instance="thin"}', values: 0+50x90}
      - {series: 'livepick_picks_per_micrograph_count{instance="thin"}', values: 0+5x90}
    alert_rule_test:
      - {alertname: LivepickPicksCollapsed, eval_time: 60m}
      - alertname: LivepickPicksCollapsed
        eval_time: 80m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: "bad: picks per micrograph are under 30% of what they were"}

  - name: a disk that is nearly full, or fills fast
    interval: 1m
    input_series:
      - {series: 'livepick_disk_free_bytes{instance="bad"}', values: 5000000000x40}
      - {series: 'livepick_disk_free_bytes{instance="bad soon"}', values: 200000000000-1000000000x40}
      - {series: 'livepick_disk_free_bytes{instance="roomy"}', values: 900000000000-1000000000x40}
    alert_rule_test:
      - alertname: LivepickDiskLow
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: "bad: OUT has under 10 GB left, or will be full in four hours"}
          - exp_labels: {instance: bad soon, severity: warning}
            exp_annotations:
              summary: "bad soon: OUT has under 10 GB left, or will be full in four hours"

  - name: training fails again and again
    interval: 1m
    input_series:
      - {series: 'livepick_training_failures_total{instance="bad"}', values: 0x20 1 2 3x8}
      - {series: 'livepick_training_failures_total{instance="once"}', values: 0x20 1x10}
    alert_rule_test:
      - alertname: LivepickTrainingFails
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: "bad: corrections are kept, but training on them fails"}
