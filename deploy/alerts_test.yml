# promtool test rules deploy/alerts_test.yml
# In each case the sink "a" is in trouble and the others are not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="j",instance="a"}', values: 1 0x20}
      - {series: 'graphsink_ready{job="j",instance="a",sink="a"}', values: 1 stale}
      - {series: 'up{job="j",instance="another-program"}', values: 1 0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: GraphsinkDown}
      - eval_time: 20m
        alertname: GraphsinkDown
        exp_alerts:
          - exp_labels: {severity: critical, job: j, instance: a}
            exp_annotations: {summary: The sidecar at a does not answer.}

  - interval: 1m
    input_series:
      - {series: 'graphsink_held{sink="a",topic="t",partition="2",cause="gap"}', values: 1x9 stale}
    alert_rule_test:
      - {eval_time: 4m, alertname: GraphsinkPartitionHeld}
      - eval_time: 6m
        alertname: GraphsinkPartitionHeld
        exp_alerts:
          - exp_labels: {severity: critical, sink: a, topic: t, partition: "2", cause: gap}
            exp_annotations: {summary: "t partition 2 is held: gap."}
      - {eval_time: 11m, alertname: GraphsinkPartitionHeld}

  - interval: 1m
    input_series:
      - {series: 'graphsink_state{sink="a",state="waiting_for_source"}', values: 1 1 1 0 0 0 0}
      - {series: 'graphsink_state{sink="a",state="waiting_for_store"}', values: 0 0 0 1 1 1 1}
      - {series: 'graphsink_state{sink="b",state="waiting_for_store"}', values: 0x6}
      - {series: 'graphsink_state{sink="b",state="caught_up"}', values: 1x6}
    alert_rule_test:
      - eval_time: 6m
        alertname: GraphsinkWaiting
        exp_alerts:
          - exp_labels: {severity: critical, sink: a}
            exp_annotations: {summary: "a is waiting for its source, store or consumer."}

  - interval: 1m
    input_series:
      - {series: 'graphsink_state{sink="a",state="paused"}', values: 1x70}
      - {series: 'graphsink_state{sink="b",state="paused"}', values: 1x50 0x20}
      - {series: 'graphsink_ready{sink="a"}', values: 0x70}
      - {series: 'graphsink_ready{sink="b"}', values: 0x50 1x20}
      - {series: 'graphsink_warnings{sink="a"}', values: 2x70}
      - {series: 'graphsink_warnings{sink="b"}', values: 0x70}
    alert_rule_test:
      - eval_time: 65m
        alertname: GraphsinkPaused
        exp_alerts:
          - exp_labels: {severity: warning, sink: a, state: paused}
            exp_annotations: {summary: a has been paused for an hour.}
      - eval_time: 65m
        alertname: GraphsinkNotReady
        exp_alerts:
          - exp_labels: {severity: warning, sink: a}
            exp_annotations: {summary: a has not had a whole graph for an hour.}
      - eval_time: 65m
        alertname: GraphsinkWarnings
        exp_alerts:
          - exp_labels: {severity: info, sink: a}
            exp_annotations: {summary: a has warnings; run graphsink status.}

  - interval: 1m
    input_series:
      - {series: 'graphsink_lag_seconds{sink="a",topic="t",partition="0"}', values: 0x20}
      - {series: 'graphsink_lag_seconds{sink="a",topic="t",partition="1"}', values: 0+60x20}
      - {series: 'graphsink_ready{sink="a"}', values: 1x20}
      - {series: 'graphsink_state{sink="a",state="paused"}', values: 0x20}
      - {series: 'graphsink_lag_seconds{sink="replaying",topic="t",partition="0"}', values: 9000x20}
      - {series: 'graphsink_ready{sink="replaying"}', values: 0x20}
      - {series: 'graphsink_lag_seconds{sink="held",topic="t",partition="0"}', values: 9000x20}
      - {series: 'graphsink_held{sink="held",topic="t",partition="0",cause="gap"}', values: 1x20}
      - {series: 'graphsink_ready{sink="held"}', values: 1x20}
      - {series: 'graphsink_lag_seconds{sink="paused",topic="t",partition="0"}', values: 9000x20}
      - {series: 'graphsink_state{sink="paused",state="paused"}', values: 1x20}
      - {series: 'graphsink_ready{sink="paused"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: GraphsinkLagging}
      - eval_time: 20m
        alertname: GraphsinkLagging
        exp_alerts:
          - exp_labels: {severity: warning, sink: a}
            exp_annotations: {summary: a is more than five minutes behind.}

  - interval: 1m
    input_series:
      - {series: 'graphsink_store_calls_total{sink="a",code="OK"}', values: 0+10x20}
      - {series: 'graphsink_store_calls_total{sink="a",code="ABORTED"}', values: 0+10x20}
      - {series: 'graphsink_store_retries_total{sink="a"}', values: 0+10x20}
      - {series: 'graphsink_store_calls_total{sink="b",code="OK"}', values: 0+100x20}
      - {series: 'graphsink_store_calls_total{sink="b",code="ABORTED"}', values: 0+10x20}
      - {series: 'graphsink_store_retries_total{sink="b"}', values: 0+10x20}
      - {series: 'graphsink_store_call_duration_seconds_bucket{sink="a",le="8.192"}', values: 0+1x20}
      - {series: 'graphsink_store_call_duration_seconds_bucket{sink="a",le="16.384"}', values: 0+4x20}
      - {series: 'graphsink_store_call_duration_seconds_bucket{sink="a",le="+Inf"}', values: 0+4x20}
      - {series: 'graphsink_store_call_duration_seconds_bucket{sink="b",le="8.192"}', values: 0+99x20}
      - {series: 'graphsink_store_call_duration_seconds_bucket{sink="b",le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: GraphsinkStoreRetrying
        exp_alerts:
          - exp_labels: {severity: warning, sink: a}
            exp_annotations: {summary: a repeats over a quarter of its calls to the store.}
      - eval_time: 20m
        alertname: GraphsinkStoreSlow
        exp_alerts:
          - exp_labels: {severity: warning, sink: a}
            exp_annotations: {summary: A tenth of the calls from a to its store take over ten seconds.}

  - interval: 1m
    input_series:
      - {series: 'graphsink_store_rewinds_total{sink="a"}', values: 0 0 4x40}
      - {series: 'graphsink_store_rewinds_total{sink="restarted"}', values: 4 4 0x40}
      - series: 'graphsink_records_without_deltas_total{sink="a",topic="t",partition="0",result="dead_lettered"}'
        values: 0 0 1x40
      - series: 'graphsink_records_without_deltas_total{sink="b",topic="t",partition="0",result="passed_over"}'
        values: 0 0 1x40
    alert_rule_test:
      - eval_time: 3m
        alertname: GraphsinkStoreLostData
        exp_alerts:
          - exp_labels: {severity: warning, sink: a}
            exp_annotations: {summary: "The store of a lost data, which is being read again."}
      - eval_time: 3m
        alertname: GraphsinkDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning, sink: a, topic: t}
            exp_annotations: {summary: Records of t went to the dead-letter topic.}
      - {eval_time: 40m, alertname: GraphsinkStoreLostData}
      - {eval_time: 40m, alertname: GraphsinkDeadLetters}
