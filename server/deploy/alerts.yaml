# Prometheus alert rules. The thresholds are a start: set your own targets.
# To test a change: promtool test rules alerts.test.yaml
groups:
  - name: knight
    rules:
      - alert: KnightOverloaded
        expr: rate(knight_refusals_total{reason=~"max_streams|max_connections|work_budget|stuck"}[5m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses calls ({{ $labels.reason }}). Add replicas, or raise the limit."

      - alert: KnightFailing
        # Other gRPC services export a metric of the same name.
        expr: increase(grpc_server_handled_total{grpc_service="knight.v1.KnightService", grpc_code="Internal"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has a bug, or a caller that sends broken messages. See its log."

      - alert: KnightWorkersBusy
        # Not CPU time, which stays low on a pod that is short of CPU while its searches queue up.
        expr: avg_over_time(knight_pool_busy_workers[15m]) / knight_pool_workers > 0.8
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The workers of {{ $labels.instance }} are nearly always searching. Add cores or replicas."

      - alert: KnightSearchesSlow
        expr: >
          rate(knight_search_wait_seconds_bucket{le="0.25"}[5m])
            / ignoring(le) rate(knight_search_wait_seconds_count[5m]) < 0.99
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "On {{ $labels.instance }}, over 1% of the requests that need a search wait 250 ms or more."

      - alert: KnightNearLimit
        # The cache of boards alone may fill half of the work budget, so keep its threshold above 0.5.
        expr: >
          knight_open_streams / knight_max_streams > 0.8
            or knight_open_connections / knight_max_connections > 0.8
            or knight_work_reserved_bytes / knight_work_budget_bytes > 0.8
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near its limit on streams, connections or memory."
