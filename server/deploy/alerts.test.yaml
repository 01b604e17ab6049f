# Shows that each rule of alerts.yaml fires for a server in trouble, and for no other target.
# `0+60x30` is a counter that rises by 60 in each of 30 intervals, and `2x30` stays at 2.
rule_files: [alerts.yaml]

tests:
  - name: refusals for lack of capacity are overload, and an oversized request is not
    interval: 1m
    input_series:
      - {series: 'knight_refusals_total{instance="full", reason="max_streams"}', values: 0+1x30}
      - {series: 'knight_refusals_total{instance="fine", reason="max_streams"}', values: 0x30}
      - {series: 'knight_refusals_total{instance="fine", reason="max_batch_cases"}', values: 0+1x30}
    alert_rule_test:
      - {alertname: KnightOverloaded, eval_time: 4m, exp_alerts: []}
      - alertname: KnightOverloaded
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: full, reason: max_streams}
            exp_annotations:
              summary: full refuses calls (max_streams). Add replicas, or raise the limit.

  - name: only this service's internal errors count
    interval: 1m
    input_series:
      - series: grpc_server_handled_total{instance="broken", grpc_service="knight.v1.KnightService", grpc_code="Internal"}
        values: 0 0 1x30
      - series: grpc_server_handled_total{instance="fine", grpc_service="knight.v1.KnightService", grpc_code="InvalidArgument"}
        values: 0+1x30
      - series: grpc_server_handled_total{instance="other", grpc_service="shop.v1.Orders", grpc_code="Internal"}
        values: 0+1x30
    alert_rule_test:
      - alertname: KnightFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: broken, grpc_service: knight.v1.KnightService, grpc_code: Internal}
            exp_annotations:
              summary: broken has a bug, or a caller that sends broken messages. See its log.
      - {alertname: KnightFailing, eval_time: 20m, exp_alerts: []}

  - name: workers that are always searching are busy, however little CPU they get
    interval: 1m
    input_series:
      - {series: 'knight_pool_busy_workers{instance="starved"}', values: 2x30}
      - {series: 'knight_pool_busy_seconds_total{instance="starved"}', values: 0+30x30}
      - {series: 'knight_pool_workers{instance="starved"}', values: 2x30}
      - {series: 'knight_pool_busy_workers{instance="fine"}', values: 4 0 2 4 0 2 4 0 2 4 0 2 4 0 2 4 0 2 4 0 2 4 0 2 4 0}
      - {series: 'knight_pool_workers{instance="fine"}', values: 4x30}
    alert_rule_test:
      - alertname: KnightWorkersBusy
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: starved}
            exp_annotations:
              summary: The workers of starved are nearly always searching. Add cores or replicas.

  - name: a server with no searches is not slow
    interval: 1m
    input_series:
      - {series: 'knight_search_wait_seconds_bucket{instance="slow", le="0.25"}', values: 0+98x30}
      - {series: 'knight_search_wait_seconds_count{instance="slow"}', values: 0+100x30}
      - {series: 'knight_search_wait_seconds_bucket{instance="fine", le="0.25"}', values: 0+999x30}
      - {series: 'knight_search_wait_seconds_count{instance="fine"}', values: 0+1000x30}
      - {series: 'knight_search_wait_seconds_bucket{instance="idle", le="0.25"}', values: 0x30}
      - {series: 'knight_search_wait_seconds_count{instance="idle"}', values: 0x30}
    alert_rule_test:
      - alertname: KnightSearchesSlow
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: slow}
            exp_annotations:
              summary: On slow, over 1% of the requests that need a search wait 250 ms or more.

  - name: each limit is watched, and half of the work budget is normal
    interval: 1m
    input_series:
      - {series: 'knight_open_streams{instance="streams"}', values: 90x30}
      - {series: 'knight_max_streams{instance="streams"}', values: 100x30}
      - {series: 'knight_open_connections{instance="connections"}', values: 90x30}
      - {series: 'knight_max_connections{instance="connections"}', values: 100x30}
      - {series: 'knight_work_reserved_bytes{instance="memory"}', values: 90x30}
      - {series: 'knight_work_budget_bytes{instance="memory"}', values: 100x30}
      - {series: 'knight_work_reserved_bytes{instance="fine"}', values: 50x30}
      - {series: 'knight_work_budget_bytes{instance="fine"}', values: 100x30}
    alert_rule_test:
      - alertname: KnightNearLimit
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: streams}
            exp_annotations: {summary: "streams is near its limit on streams, connections or memory."}
          - exp_labels: {severity: warning, instance: connections}
            exp_annotations: {summary: "connections is near its limit on streams, connections or memory."}
          - exp_labels: {severity: warning, instance: memory}
            exp_annotations: {summary: "memory is near its limit on streams, connections or memory."}
