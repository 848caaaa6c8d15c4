# For `promtool test rules`; prometheus_test.php runs it. Each alert has a series that raises it and one that must not.
rule_files: [../../packaging/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: latency and memory, of web requests that are not rare
    interval: 1m
    input_series:
      - {series: 'sonde_requests_total{endpoint="/slow", type="web"}', values: 0+10x40}
      - {series: 'sonde_request_duration_seconds_bucket{endpoint="/slow", type="web", le="1"}', values: 0+0x40}
      - {series: 'sonde_request_duration_seconds_bucket{endpoint="/slow", type="web", le="5"}', values: 0+10x40}
      - {series: 'sonde_request_duration_seconds_bucket{endpoint="/slow", type="web", le="+Inf"}', values: 0+10x40}
      - {series: 'sonde_requests_total{endpoint="/fast", type="web"}', values: 0+10x40}
      - {series: 'sonde_request_duration_seconds_bucket{endpoint="/fast", type="web", le="1"}', values: 0+10x40}
      - {series: 'sonde_request_duration_seconds_bucket{endpoint="/fast", type="web", le="+Inf"}', values: 0+10x40}
      - {series: 'sonde_requests_total{endpoint="/rare", type="web"}', values: 0+1x40}
      - {series: 'sonde_request_duration_seconds_bucket{endpoint="/rare", type="web", le="5"}', values: 0+0x40}
      - {series: 'sonde_request_duration_seconds_bucket{endpoint="/rare", type="web", le="+Inf"}', values: 0+1x40}
      - {series: 'sonde_requests_total{endpoint="import", type="job"}', values: 0+10x40}
      - {series: 'sonde_request_duration_seconds_bucket{endpoint="import", type="job", le="5"}', values: 0+0x40}
      - {series: 'sonde_request_duration_seconds_bucket{endpoint="import", type="job", le="+Inf"}', values: 0+10x40}
      - {series: 'sonde_request_peak_memory_bytes_bucket{endpoint="/slow", type="web", le="134217728"}', values: 0+10x40}
      - {series: 'sonde_request_peak_memory_bytes_bucket{endpoint="/slow", type="web", le="+Inf"}', values: 0+10x40}
      - {series: 'sonde_request_peak_memory_bytes_bucket{endpoint="/fast", type="web", le="268435456"}', values: 0+10x40}
      - {series: 'sonde_request_peak_memory_bytes_bucket{endpoint="/fast", type="web", le="+Inf"}', values: 0+10x40}
    alert_rule_test:
      - eval_time: 30m
        alertname: SondeSlowEndpoint
        exp_alerts:
          - exp_labels: {endpoint: /slow, severity: warning}
            exp_annotations:
              summary: /slow takes 4.8s at the 95th percentile
              description: 'To see why: sonde diff --tail --since 20m /var/spool/sonde'
    promql_expr_test:
      - expr: count by (alertname, endpoint) (ALERTS{alertstate="firing", alertname="SondeHighMemory"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="SondeHighMemory", endpoint="/fast"}', value: 1}]

  - name: errors and deaths, and a restart of the server that brings old ones back in new series
    interval: 1m
    input_series:
      - {series: 'up{job="sonde"}', values: 1+0x30}
      - {series: 'sonde_requests_total{endpoint="/bad"}', values: 0+10x30}
      - {series: 'sonde_request_errors_total{endpoint="/bad"}', values: 0+1x30}
      - {series: 'sonde_requests_total{endpoint="/busy"}', values: 0+1000x30}
      - {series: 'sonde_request_errors_total{endpoint="/busy"}', values: 0+1x30}
      - {series: 'sonde_unfinished_requests_total{endpoint="/hangs", type="web"}', values: 0+1x30}
      - {series: 'sonde_unfinished_requests_total{endpoint="daemon.php", type="script"}', values: 0+1x30}
      - {series: 'sonde_memory_limit_deaths_total{endpoint="/export"}', values: 0+0x20 1+0x10}
      - {series: 'sonde_requests_total{endpoint="/mended", generation="1"}', values: 9000+10x20 stale}
      - {series: 'sonde_requests_total{endpoint="/mended", generation="2"}', values: _x22 500+10x9}
      - {series: 'sonde_request_errors_total{endpoint="/mended", generation="1"}', values: 900+0x20 stale}
      - {series: 'sonde_request_errors_total{endpoint="/mended", generation="2"}', values: _x22 400+0x9}
      - {series: 'sonde_memory_limit_deaths_total{endpoint="/mended", generation="1"}', values: 9+0x20 stale}
      - {series: 'sonde_memory_limit_deaths_total{endpoint="/mended", generation="2"}', values: _x22 4+0x9}
    promql_expr_test:
      - expr: count by (alertname, endpoint) (ALERTS{alertstate="firing"})
        eval_time: 29m
        exp_samples:
          - {labels: '{alertname="SondeFailingEndpoint", endpoint="/bad"}', value: 1}
          - {labels: '{alertname="SondeKilledRequests", endpoint="/hangs"}', value: 1}
          - {labels: '{alertname="SondeMemoryLimit", endpoint="/export"}', value: 1}

  - name: queries a request
    interval: 1m
    input_series:
      - {series: 'up{job="sonde"}', values: 1+0x160}
      - {series: 'sonde_measured_requests_total{endpoint="/heavy", probe="operations"}', values: 0+10x160}
      - {series: 'sonde_operations_total{endpoint="/heavy", kind="sql"}', values: 0+3000x160}
      - {series: 'sonde_measured_requests_total{endpoint="/grown", probe="operations"}', values: 0+10x160}
      - {series: 'sonde_operations_total{endpoint="/grown", kind="sql"}', values: 0+40x120 5200+400x40}
      - {series: 'sonde_measured_requests_total{endpoint="/cached", probe="operations"}', values: 0+10x160}
      - {series: 'sonde_operations_total{endpoint="/cached", kind="sql"}', values: 0+40x160}
      - {series: 'sonde_operations_total{endpoint="/cached", kind="cache"}', values: 0+9000x160}
      - {series: 'sonde_measured_requests_total{endpoint="running", probe="operations"}', values: 0+0x160}
      - {series: 'sonde_operations_total{endpoint="running", kind="sql"}', values: 0+40x160}
    promql_expr_test:
      - expr: count by (alertname, endpoint) (ALERTS{alertstate="firing"})
        eval_time: 150m
        exp_samples:
          - {labels: '{alertname="SondeManyQueries", endpoint="/heavy"}', value: 1}
          - {labels: '{alertname="SondeMoreQueries", endpoint="/grown"}', value: 1}

  - name: losses and silence
    interval: 1m
    input_series:
      - {series: 'up{job="sonde", instance="well"}', values: 1+0x40}
      - {series: 'up{job="sonde", instance="down"}', values: 0+0x40}
      - {series: 'sonde_dropped_total{instance="well", what="samples"}', values: 7+0x40}
      - {series: 'sonde_dropped_total{instance="lossy", what="requests"}', values: 0+1x40}
      - {series: 'sonde_evicted_recordings_total{instance="well"}', values: 0+0x40}
      - {series: 'sonde_evicted_recordings_total{instance="lossy"}', values: 0+1x40}
      - {series: 'sonde_damaged_files{instance="well"}', values: 0+0x40}
      - {series: 'sonde_damaged_files{instance="lossy"}', values: 2+0x40}
      - {series: 'sonde_last_read_timestamp_seconds{instance="well"}', values: 0+60x40}
      - {series: 'sonde_last_write_timestamp_seconds{instance="well"}', values: 0+60x40}
      - {series: 'sonde_last_read_timestamp_seconds{instance="stopped"}', values: 0+60x40}
      - {series: 'sonde_last_write_timestamp_seconds{instance="stopped"}', values: 0+0x40}
      - {series: 'sonde_last_read_timestamp_seconds{instance="empty"}', values: 0+60x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="SondeDown", instance="down"}', value: 1}
          - {labels: '{alertname="SondeDropsData", instance="lossy"}', value: 1}
          - {labels: '{alertname="SondeEvictedUncounted", instance="lossy"}', value: 1}
          - {labels: '{alertname="SondeDamagedFiles", instance="lossy"}', value: 1}
          - {labels: '{alertname="SondeNoData", instance="stopped"}', value: 1}
          - {labels: '{alertname="SondeNoData", instance="empty"}', value: 1}
