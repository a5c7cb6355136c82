global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: livepick
    static_configs:
      # One entry per daemon, each with a metrics_port of its own.
      - targets: ["127.0.0.1:9561"]
        labels:
          instance: microscope
