# Replicas report the same figures for their store, so those take max. Counters are each replica's own, and take sum.
groups:
  - name: toolhook
    rules:
      # increase() cannot see what a series held when it was first scraped. So a series that began within the window
      # counts whole: any series of a replica that has just started, and those of a tool that it has just met.
      - record: instance:toolhook_started:15m
        expr: time() - process_start_time_seconds < 15 * 60 and on (job, instance) toolhook_store_up

      # Prometheus has only just found these, so it cannot tell how old their counts are.
      - record: instance:toolhook_discovered:15m
        expr: |
          time() - process_start_time_seconds >= 15 * 60 unless process_start_time_seconds offset 15m
          and on (job, instance) toolhook_store_up

      - record: instance:toolhook_calls:increase15m
        expr: |
          (toolhook_calls_total unless toolhook_calls_total offset 15m)
            unless on (job, instance) instance:toolhook_discovered:15m
          or toolhook_calls_total > increase(toolhook_calls_total[15m])
            and on (job, instance) instance:toolhook_started:15m
          or increase(toolhook_calls_total[15m])

      - alert: ToolhookDown
        expr: up{job="toolhook"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A toolhook replica does not answer scrapes
          description: Check the process, and the token that Prometheus sends.

      - alert: ToolhookStoreDown
        expr: toolhook_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: toolhook cannot read its store
          description: Deliveries get 503 until it is back. The log gives the reason.

      # A replica that is not ready gets no deliveries, so no count of 503s would show this.
      - alert: ToolhookStoreUnwritable
        expr: toolhook_store_writable == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: toolhook cannot store events
          description: Events are lost if the sender stops retrying. toolhook status gives the cause.

      - alert: ToolhookDeliveriesDeferred
        expr: sum by (job, outcome) (rate(toolhook_deliveries_total{outcome=~"store_unavailable|overloaded"}[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: toolhook is answering deliveries with 503
          description: Events are lost if the sender stops retrying. The outcome label gives the cause.

      - alert: ToolhookDeliveriesRefused
        expr: |
          sum by (job) (
            rate(toolhook_deliveries_total{outcome=~"invalid_signature|body_too_large|unsupported_encoding"}[5m])
          ) / sum by (job) (rate(toolhook_deliveries_total[5m])) > 0.05
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: toolhook refuses over 5% of deliveries
          description: Check WEBHOOK_SECRET, WEBHOOK_SCHEME and MAX_BODY_BYTES against the subscription.

      - alert: ToolhookIngestSlow
        expr: histogram_quantile(0.99, sum by (job, le) (rate(toolhook_ingest_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The p99 of accepting a delivery is over 250 ms
          description: If toolhook_commit_duration_seconds is high too, look at the disk or at Redis.

      - alert: ToolhookStoreFilling
        expr: max by (job) (toolhook_store_full_ratio) > 0.85
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The store is over 85% full
          description: Shorten RETENTION, or give it more disk, MEMORY_BUDGET or maxmemory.

      - alert: ToolhookQuarantineNotEmpty
        expr: max by (job) (toolhook_quarantined_deliveries) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Authentic deliveries could not be read
          description: The console gives the reasons. Correct the settings, then run toolhook replay.

      - alert: ToolhookQuarantineFilling
        expr: max by (job) (toolhook_quarantine_full_ratio) > 0.8
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The quarantine is over 80% full
          description: Once it is full, unreadable deliveries get 503. Replay or discard them.

      - alert: ToolhookResultsStuck
        expr: max by (job) (toolhook_oldest_queued_result_age_seconds) > 120
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A result has waited over 2 minutes for the platform
          description: Check the platform and UPSTREAM_API_KEY. A result fails after an hour.

      - alert: ToolhookResultsUndelivered
        expr: |
          sum by (job, state) (
            increase(toolhook_results_total{state=~"rejected|failed"}[15m]) > 0
            or toolhook_results_total{state=~"rejected|failed"} and on (job, instance) instance:toolhook_started:15m
          ) > 0
        labels: { severity: warning }
        annotations:
          summary: Results did not reach the platform
          description: Find them with toolhook calls --submission, and retry them in the console.

      - alert: ToolhookCallsOverdue
        expr: max by (job) (toolhook_overdue_calls) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Calls are past their approval deadline or STALL_AFTER
          description: List them with toolhook calls --overdue.

      - alert: ToolhookToolFailing
        expr: |
          sum by (job, tool) (instance:toolhook_calls:increase15m{status=~"FAILED|TIMED_OUT"}) >= 5
          and
          sum by (job, tool) (instance:toolhook_calls:increase15m{status=~"FAILED|TIMED_OUT"})
            / sum by (job, tool) (instance:toolhook_calls:increase15m{status=~"COMPLETED|FAILED|TIMED_OUT"}) > 0.25
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Over a quarter of the calls to a tool fail or time out
          description: The tool label names it, and the console gives each failure's reason.

      - alert: ToolhookNotificationsDropped
        expr: |
          sum by (job, outcome) (
            increase(toolhook_notifications_total{outcome=~"refused|expired"}[15m]) > 0
            or toolhook_notifications_total{outcome=~"refused|expired"}
              and on (job, instance) instance:toolhook_started:15m
          ) > 0
        labels: { severity: warning }
        annotations:
          summary: Notifications were dropped
          description: Check NOTIFY_URL. The log has the status that it answered.
