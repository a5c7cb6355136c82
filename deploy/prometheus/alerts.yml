groups:
  - name: livepick
    rules:
      - alert: LivepickDown
        expr: up{job="livepick"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: the daemon does not answer"

      - alert: LivepickShareLost
        expr: livepick_last_good_scan_age_seconds > 120
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: the watched folder is unreachable"

      - alert: LivepickHeldUp
        expr: livepick_healthy == 0 unless livepick_last_good_scan_age_seconds > 120
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: OUT or the workers are out of reach; see livepick status"

      # An idle microscope is no alarm: this needs a run within the last two hours.
      - alert: LivepickCollectionStalled
        expr: |
          livepick_last_exposure_age_seconds > 900
          and sum without (kind) (increase(livepick_results_total[2h])) >= 20
          unless livepick_last_good_scan_age_seconds > 120
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: no new file for 15 minutes"

      - alert: LivepickBacklogGrowing
        expr: |
          livepick_backlog_files > 20
          and deriv(livepick_backlog_files[15m]) > 0
          and livepick_backlog_oldest_seconds > 300
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: files arrive faster than they are processed"

      - alert: LivepickFailuresRising
        expr: |
          sum without (cause) (increase(livepick_failures_total[15m])) >= 5
          and sum without (cause) (increase(livepick_failures_total[15m]))
            > 0.1 * sum without (kind) (increase(livepick_results_total[15m]))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: more than one file fails for every ten that succeed"

      - alert: LivepickPicksCollapsed
        expr: |
          rate(livepick_picks_per_micrograph_sum[10m])
            / rate(livepick_picks_per_micrograph_count[10m])
          < 0.3 * rate(livepick_picks_per_micrograph_sum[3h] offset 10m)
            / rate(livepick_picks_per_micrograph_count[3h] offset 10m)
          and increase(livepick_picks_per_micrograph_count[10m]) >= 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: picks per micrograph are under 30% of what they were"

      - alert: LivepickDiskLow
        expr: |
          livepick_disk_free_bytes < 10e9
          or predict_linear(livepick_disk_free_bytes[30m], 4 * 3600) < 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: OUT has under 10 GB left, or will be full in four hours"

      - alert: LivepickTrainingFails
        expr: increase(livepick_training_failures_total[30m]) >= 2
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: corrections are kept, but training on them fails"
