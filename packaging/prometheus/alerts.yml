# Example alerts on the metrics of `sonde serve`. Copy the file, and fit the numbers to your application.
# They expect a scrape job called "sonde". Take rate() or increase() first and sum afterwards, so that a restart of the
# server, which changes the label "generation", adds nothing.
groups:
  - name: sonde-application
    rules:
      - alert: SondeSlowEndpoint
        expr: |
          histogram_quantile(0.95,
            sum by (service, endpoint, le) (rate(sonde_request_duration_seconds_bucket{type="web"}[10m]))) > 1
          and sum by (service, endpoint) (increase(sonde_requests_total{type="web"}[10m])) >= 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.endpoint }} takes {{ $value | humanizeDuration }} at the 95th percentile'
          description: 'To see why: sonde diff --tail --since 20m /var/spool/sonde'

      - alert: SondeFailingEndpoint
        expr: |
          sum by (service, endpoint) (rate(sonde_request_errors_total[10m]))
            / sum by (service, endpoint) (rate(sonde_requests_total[10m])) > 0.05
          and sum by (service, endpoint) (increase(sonde_request_errors_total[10m])) >= 5
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.endpoint }} fails {{ $value | humanizePercentage }} of its requests'
          description: 'To see them: sonde report --status 5xx --since 15m /var/spool/sonde'

      - alert: SondeKilledRequests
        expr: sum by (service, endpoint) (increase(sonde_unfinished_requests_total{type!="script"}[15m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: 'Requests for {{ $labels.endpoint }} do not reach their end'
          description: "FPM's log tells whether workers time out, crash or are killed."

      - record: service_endpoint:sonde_queries_per_request:ratio_rate15m
        expr: |
          sum by (service, endpoint) (rate(sonde_operations_total{kind="sql", type!="script"}[15m]))
            / (sum by (service, endpoint) (rate(sonde_measured_requests_total{probe="operations", type!="script"}[15m])) > 0)

      - alert: SondeManyQueries
        expr: service_endpoint:sonde_queries_per_request:ratio_rate15m > 200
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.endpoint }} runs {{ $value | printf "%.0f" }} queries a request'
          description: 'To see which: sonde report --by operation --since 30m /var/spool/sonde'

      - alert: SondeMoreQueries
        expr: |
          service_endpoint:sonde_queries_per_request:ratio_rate15m
            > 5 + 1.5 * avg_over_time(service_endpoint:sonde_queries_per_request:ratio_rate15m[1d] offset 1h)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.endpoint }} runs {{ $value | printf "%.0f" }} queries a request, far more than it did'
          description: 'To see which: sonde report --by operation --since 30m /var/spool/sonde'

      - alert: SondeHighMemory
        expr: |
          histogram_quantile(0.95,
            sum by (service, endpoint, le) (rate(sonde_request_peak_memory_bytes_bucket{type="web"}[15m]))) > 128 * 2^20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.endpoint }} peaks at {{ $value | humanize1024 }}B at the 95th percentile'
          description: 'To see what holds it: sonde report -t heap-peak --since 30m /var/spool/sonde'

      - alert: SondeMemoryLimit
        expr: sum by (service, endpoint) (increase(sonde_memory_limit_deaths_total[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.endpoint }} has died at memory_limit'
          description: 'To see the heap at that moment: sonde report --since 20m /var/spool/sonde'

  - name: sonde-itself
    rules:
      - alert: SondeDropsData
        expr: sum by (instance, what) (increase(sonde_dropped_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: 'Sonde on {{ $labels.instance }} has dropped {{ $labels.what }}, so its figures are too low'
          description: 'To check the spool and its disk: sonde doctor'

      - alert: SondeEvictedUncounted
        expr: sum by (instance) (increase(sonde_evicted_recordings_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: 'Recordings on {{ $labels.instance }} were evicted before they were counted'
          description: 'Raise sonde.max_size, or scrape more often.'

      - alert: SondeDamagedFiles
        expr: sonde_damaged_files > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'The spool on {{ $labels.instance }} has files that cannot be read'
          description: 'To name them: sonde report /var/spool/sonde'

      # Idle workers write nothing, so a site with quiet hours needs a longer time here.
      - alert: SondeNoData
        expr: sonde_last_read_timestamp_seconds unless (sonde_last_read_timestamp_seconds - sonde_last_write_timestamp_seconds < 900)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'PHP on {{ $labels.instance }} records nothing'
          description: 'If it does serve requests: sonde doctor'

      - alert: SondeDown
        expr: up{job="sonde"} == 0 or absent(up{job="sonde"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'sonde serve cannot be scraped, so no other alert of its can fire'
          description: "Prometheus's page of targets has the reason."
