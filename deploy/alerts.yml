# Prometheus alert rules for graphsink. docs/operating.md says what to do about each.
groups:
  - name: graphsink
    rules:
      # A sink that was removed on purpose leaves no `up` behind, and so raises nothing.
      - alert: GraphsinkDown
        expr: up == 0 and on (job, instance) last_over_time(graphsink_ready[1d])
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The sidecar at {{ $labels.instance }} does not answer.

      # A hold leaves the sink ready, so nothing else shows it.
      - alert: GraphsinkPartitionHeld
        expr: graphsink_held == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.topic }} partition {{ $labels.partition }} is held: {{ $labels.cause }}."

      # Summed, so that moving from one of these states to another does not restart the clock.
      - alert: GraphsinkWaiting
        expr: sum without (state) (graphsink_state{state=~"starting|waiting_for_.+"}) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.sink }} is waiting for its source, store or consumer."

      - alert: GraphsinkPaused
        expr: graphsink_state{state="paused"} == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.sink }} has been paused for an hour."

      # A replay reads old records, so it is left to GraphsinkNotReady.
      - alert: GraphsinkLagging
        expr: >
          max without (topic, partition) (graphsink_lag_seconds unless ignoring (cause) graphsink_held) > 300
          and graphsink_ready == 1
          unless ignoring (state) graphsink_state{state=~"paused|waiting_for_.+"} == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.sink }} is more than five minutes behind."

      - alert: GraphsinkNotReady
        expr: graphsink_ready == 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.sink }} has not had a whole graph for an hour."

      - alert: GraphsinkStoreRetrying
        expr: >
          rate(graphsink_store_retries_total[5m])
          > 0.25 * sum without (code) (rate(graphsink_store_calls_total[5m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.sink }} repeats over a quarter of its calls to the store."

      - alert: GraphsinkStoreSlow
        expr: histogram_quantile(0.9, rate(graphsink_store_call_duration_seconds_bucket[5m])) > 10
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A tenth of the calls from {{ $labels.sink }} to its store take over ten seconds.

      - alert: GraphsinkStoreLostData
        expr: increase(graphsink_store_rewinds_total[30m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The store of {{ $labels.sink }} lost data, which is being read again.

      - alert: GraphsinkDeadLetters
        expr: >
          sum without (partition, result)
          (increase(graphsink_records_without_deltas_total{result="dead_lettered"}[30m])) > 0
        labels:
          severity: warning
        annotations:
          summary: Records of {{ $labels.topic }} went to the dead-letter topic.

      - alert: GraphsinkWarnings
        expr: graphsink_warnings > 0
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.sink }} has warnings; run graphsink status."
