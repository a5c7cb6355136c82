apiVersion: 1
providers:
  - name: livepick
    type: file
    options:
      path: /etc/grafana/dashboards
