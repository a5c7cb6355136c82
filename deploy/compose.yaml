# livepick, Prometheus and Grafana on one Linux machine. Copy env.example to .env first.
#
# All three use the host's network and listen on 127.0.0.1 only. The console listens nowhere
# else, so a published port could not reach it, and this way connection.json holds on the host.

x-confined: &confined
  network_mode: host
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

services:
  livepick:
    <<: *confined
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    init: true
    user: ${LIVEPICK_USER:?give the uid:gid that owns OUT}
    command:
      - watch
      - ${LIVEPICK_FOLDER:?give the folder to watch}
      - --out=${LIVEPICK_OUT:?give the folder for results}
      - --config=/settings/livepick.yaml
      - --metrics-port=9561
      - --log-format=json
    # The same paths as on the host, so that the lists for RELION hold outside the container.
    volumes:
      - ${LIVEPICK_FOLDER}:${LIVEPICK_FOLDER}:ro
      - ${LIVEPICK_OUT}:${LIVEPICK_OUT}
      - ${LIVEPICK_SETTINGS:?give the folder that holds livepick.yaml}:/settings:ro
      - livepick-cache:/cache
    stop_grace_period: 1m
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen('http://127.0.0.1:9561/healthz')
      interval: 30s
      timeout: 10s
      start_period: 1m

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --web.listen-address=127.0.0.1:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana}
      GF_USERS_ALLOW_SIGN_UP: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/livepick.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  livepick-cache:
  prometheus:
  grafana:
