# Thresholds and delays, on made-up series. test/telemetry/alerts.fast.test.ts fires each alert with real ones.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a replica that stays down, but not one that restarts
    interval: 1m
    input_series:
      - series: up{job="toolhook", instance="a"}
        values: 1 0x10
      - series: up{job="toolhook", instance="b"}
        values: 1 1 1 1 0 1x5
    alert_rule_test:
      - { alertname: ToolhookDown, eval_time: 2m, exp_alerts: [] }
      - alertname: ToolhookDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: critical, instance: a }
            exp_annotations:
              summary: A toolhook replica does not answer scrapes
              description: Check the process, and the token that Prometheus sends.

  - name: the store is down
    interval: 1m
    input_series:
      - series: toolhook_store_up{job="toolhook", instance="a"}
        values: 1 0x10
      - series: toolhook_store_up{job="toolhook", instance="b"}
        values: 1x10
    alert_rule_test:
      - { alertname: ToolhookStoreDown, eval_time: 1m, exp_alerts: [] }
      - alertname: ToolhookStoreDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: critical, instance: a }
            exp_annotations:
              summary: toolhook cannot read its store
              description: Deliveries get 503 until it is back. The log gives the reason.

  - name: lasting 503s, but not one burst
    interval: 1m
    input_series:
      - series: toolhook_deliveries_total{job="toolhook", instance="a", outcome="store_unavailable"}
        values: 0+10x20
      - series: toolhook_deliveries_total{job="toolhook", instance="a", outcome="overloaded"}
        values: 0 50x20
    alert_rule_test:
      - { alertname: ToolhookDeliveriesDeferred, eval_time: 4m, exp_alerts: [] }
      - alertname: ToolhookDeliveriesDeferred
        eval_time: 7m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: critical, outcome: store_unavailable }
            exp_annotations:
              summary: toolhook is answering deliveries with 503
              description: Events are lost if the sender stops retrying. The outcome label gives the cause.

  - name: a wrong secret, but not a stray request
    interval: 1m
    input_series:
      - series: toolhook_deliveries_total{job="toolhook", instance="a", outcome="recorded"}
        values: 0+100x20 2000x20
      - series: toolhook_deliveries_total{job="toolhook", instance="a", outcome="invalid_signature"}
        values: 0+1x20 120+100x20
    alert_rule_test:
      - { alertname: ToolhookDeliveriesRefused, eval_time: 20m, exp_alerts: [] }
      - alertname: ToolhookDeliveriesRefused
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: critical }
            exp_annotations:
              summary: toolhook refuses over 5% of deliveries
              description: Check WEBHOOK_SECRET, WEBHOOK_SCHEME and MAX_BODY_BYTES against the subscription.

  - name: ingest turns slow
    interval: 1m
    input_series:
      - series: toolhook_ingest_duration_seconds_bucket{job="toolhook", instance="a", le="0.25"}
        values: 0+100x20 2090+90x20
      - series: toolhook_ingest_duration_seconds_bucket{job="toolhook", instance="a", le="1"}
        values: 0+100x41
      - series: toolhook_ingest_duration_seconds_bucket{job="toolhook", instance="a", le="+Inf"}
        values: 0+100x41
    alert_rule_test:
      - { alertname: ToolhookIngestSlow, eval_time: 20m, exp_alerts: [] }
      - alertname: ToolhookIngestSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: warning }
            exp_annotations:
              summary: The p99 of accepting a delivery is over 250 ms
              description: If toolhook_commit_duration_seconds is high too, look at the disk or at Redis.

  - name: the store fills, with one alert for all replicas
    interval: 1m
    input_series:
      - series: toolhook_store_full_ratio{job="toolhook", instance="a"}
        values: 0.8x15 0.9x15
      - series: toolhook_store_full_ratio{job="toolhook", instance="b"}
        values: 0.8x15 0.9x15
    alert_rule_test:
      - { alertname: ToolhookStoreFilling, eval_time: 15m, exp_alerts: [] }
      - alertname: ToolhookStoreFilling
        eval_time: 27m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: warning }
            exp_annotations:
              summary: The store is over 85% full
              description: Shorten RETENTION, or give it more disk, MEMORY_BUDGET or maxmemory.

  - name: a delivery stays in quarantine
    interval: 1m
    input_series:
      - series: toolhook_quarantined_deliveries{job="toolhook", instance="a"}
        values: 0x10 1x10
    alert_rule_test:
      - { alertname: ToolhookQuarantineNotEmpty, eval_time: 10m, exp_alerts: [] }
      - alertname: ToolhookQuarantineNotEmpty
        eval_time: 17m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: warning }
            exp_annotations:
              summary: Authentic deliveries could not be read
              description: The console gives the reasons. Correct the settings, then run toolhook replay.

  - name: the quarantine fills
    interval: 1m
    input_series:
      - series: toolhook_quarantine_full_ratio{job="toolhook", instance="a"}
        values: 0.7x10 0.9x10
    alert_rule_test:
      - { alertname: ToolhookQuarantineFilling, eval_time: 10m, exp_alerts: [] }
      - alertname: ToolhookQuarantineFilling
        eval_time: 17m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: critical }
            exp_annotations:
              summary: The quarantine is over 80% full
              description: Once it is full, unreadable deliveries get 503. Replay or discard them.

  - name: a result grows old in the queue
    interval: 1m
    input_series:
      - series: toolhook_oldest_queued_result_age_seconds{job="toolhook", instance="a"}
        values: 0+60x10
    alert_rule_test:
      - { alertname: ToolhookResultsStuck, eval_time: 2m, exp_alerts: [] }
      - alertname: ToolhookResultsStuck
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: critical }
            exp_annotations:
              summary: A result has waited over 2 minutes for the platform
              description: Check the platform and UPSTREAM_API_KEY. A result fails after an hour.

  - name: a rejected result, but not a superseded one
    interval: 1m
    input_series:
      - series: toolhook_results_total{job="toolhook", instance="a", state="rejected"}
        values: 0x5 1x10
      - series: toolhook_results_total{job="toolhook", instance="a", state="superseded"}
        values: 0+1x15
    alert_rule_test:
      - { alertname: ToolhookResultsUndelivered, eval_time: 5m, exp_alerts: [] }
      - alertname: ToolhookResultsUndelivered
        eval_time: 7m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: warning, state: rejected }
            exp_annotations:
              summary: Results did not reach the platform
              description: Find them with toolhook calls --submission, and retry them in the console.

  - name: calls stay overdue
    interval: 1m
    input_series:
      - series: toolhook_overdue_calls{job="toolhook", instance="a"}
        values: 0 1x5 0 2x20
    alert_rule_test:
      - { alertname: ToolhookCallsOverdue, eval_time: 17m, exp_alerts: [] }
      - alertname: ToolhookCallsOverdue
        eval_time: 24m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: warning }
            exp_annotations:
              summary: Calls are past their approval deadline or STALL_AFTER
              description: List them with toolhook calls --overdue.

  - name: a failing tool, but not a busy one or a rare one
    interval: 1m
    input_series:
      - series: toolhook_calls_total{job="toolhook", instance="a", tool="bad", status="FAILED"}
        values: 0+2x20
      - series: toolhook_calls_total{job="toolhook", instance="a", tool="bad", status="COMPLETED"}
        values: 0+2x20
      - series: toolhook_calls_total{job="toolhook", instance="a", tool="busy", status="FAILED"}
        values: 0+2x20
      - series: toolhook_calls_total{job="toolhook", instance="a", tool="busy", status="COMPLETED"}
        values: 0+50x20
      - series: toolhook_calls_total{job="toolhook", instance="a", tool="rare", status="FAILED"}
        values: 0 1x20
    alert_rule_test:
      - { alertname: ToolhookToolFailing, eval_time: 4m, exp_alerts: [] }
      - alertname: ToolhookToolFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: warning, tool: bad }
            exp_annotations:
              summary: Over a quarter of the calls to a tool fail or time out
              description: The tool label names it, and the console gives each failure's reason.

  - name: a refused notification, but not an outdated one
    interval: 1m
    input_series:
      - series: toolhook_notifications_total{job="toolhook", instance="a", outcome="refused"}
        values: 0x5 1x10
      - series: toolhook_notifications_total{job="toolhook", instance="a", outcome="outdated"}
        values: 0+1x15
    alert_rule_test:
      - { alertname: ToolhookNotificationsDropped, eval_time: 5m, exp_alerts: [] }
      - alertname: ToolhookNotificationsDropped
        eval_time: 7m
        exp_alerts:
          - exp_labels: { job: toolhook, severity: warning, outcome: refused }
            exp_annotations:
              summary: Notifications were dropped
              description: Check NOTIFY_URL. The log has the status that it answered.
