# Run by `promtool test rules`. For half an hour there are only passing troubles; then everything goes wrong.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="covisit", instance="a"}', values: 1x29 0x30 }
      - { series: 'covisit_database_up{instance="a"}', values: 1x9 0 1x18 0x30 }
      - { series: 'covisit_http_requests_total{instance="a", status="200"}', values: 0+100x60 }
      - { series: 'covisit_http_requests_total{instance="a", status="404"}', values: 0+50x60 }
      - { series: 'covisit_http_requests_total{instance="a", status="503"}', values: 0+1x29 30+10x30 }
      - { series: 'covisit_pool_wait_seconds_total{instance="a"}', values: 0+6x29 180+120x30 }
      - { series: 'covisit_jobs{job="covisit", instance="a", state="queued"}', values: 5x60 }
      - { series: 'covisit_jobs{job="covisit", instance="a", state="failed"}', values: 0x19 1x40 }
      - { series: 'covisit_jobs{job="covisit", instance="b", state="failed"}', values: 0x19 1x40 }
      - { series: 'covisit_results_lag_seconds{job="covisit", instance="a", kind="ratings"}', values: 0+60x60 }
      - { series: 'covisit_results_lag_seconds{job="covisit", instance="a", kind="events"}', values: 10x60 }
      - { series: 'covisit_live_lag_seconds{instance="a"}', values: 1x29 60x30 }
      - { series: 'covisit_kafka_up{instance="a"}', values: 0x2 1x26 0x30 }
      - { series: 'covisit_kafka_lag_messages{job="covisit", instance="a"}', values: 5000x29 200000x30 }
      - { series: 'covisit_kafka_jumps_total{instance="a"}', values: 0x29 1x30 }
      - { series: 'covisit_redis_failures_total{instance="a"}', values: 0x19 1x9 2+60x30 }
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[29m])
        eval_time: 29m
        exp_samples: []
    alert_rule_test:
      - alertname: CovisitDown
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: page, job: covisit, instance: a }
            exp_annotations: { summary: "a cannot be scraped. Check that it runs, and that Prometheus has a key." }
      - alertname: CovisitDatabaseDown
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: page, instance: a }
            exp_annotations: { summary: "a cannot reach Postgres. Its log has the cause." }
      - alertname: CovisitRequestsFailing
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: page, instance: a }
            exp_annotations: { summary: "Over 2% of the requests to a fail. Its log has the causes, such as a full disk." }
      - alertname: CovisitPoolExhausted
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: ticket, instance: a }
            exp_annotations: { summary: "Requests to a queue for connections. Look for slow queries, or raise pool_max_conns." }
      - alertname: CovisitJobsFailing
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: ticket, job: covisit }
            exp_annotations: { summary: "Jobs keep failing, and old results are being served. GET /v1/jobs has the errors." }
      - alertname: CovisitResultsStale
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: ticket, job: covisit, kind: ratings }
            exp_annotations: { summary: "A change to ratings has waited over 30 minutes for a build. Look for a cancelled one in GET /v1/jobs." }
      - alertname: CovisitLiveCountsBehind
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: ticket, instance: a }
            exp_annotations: { summary: "a counts events more slowly than they come. Give it more CPU, or lower max_basket." }
      - alertname: CovisitKafkaDown
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: page, instance: a }
            exp_annotations: { summary: "a cannot read its Kafka topic. Its log has the cause." }
      - alertname: CovisitKafkaBehind
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: ticket, job: covisit }
            exp_annotations: { summary: "Over 100,000 messages wait in Kafka. They are lost if they expire first." }
      - alertname: CovisitKafkaJumped
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: ticket, instance: a }
            exp_annotations: { summary: "a could not go on from a Kafka offset. The dataset's bad messages say what was passed over." }
      - alertname: CovisitRedisFailing
        eval_time: 55m
        exp_alerts:
          - exp_labels: { severity: ticket, instance: a }
            exp_annotations: { summary: "a cannot publish to Redis, whose lists grow stale. Its log has the cause." }

  # The rest are troubles that are there from a server's first scrape, when a counter has no earlier sample.
  - name: a jump is seen for an hour, however the server started
    interval: 1m
    input_series:
      # It jumps before its first scrape, which comes two hours after its start.
      - { series: 'covisit_kafka_jumps_total{instance="new"}', values: _x120 1x200 }
      - { series: 'process_start_time_seconds{instance="new"}', values: _x120 0x200 }
      # It jumped long ago, and does again as it restarts, so the counter never moves.
      - { series: 'covisit_kafka_jumps_total{instance="restarted"}', values: 1x320 }
      - { series: 'process_start_time_seconds{instance="restarted"}', values: 0x119 7200x200 }
      # It jumped long ago, and restarts without a jump.
      - { series: 'covisit_kafka_jumps_total{instance="recovered"}', values: 1x119 0x200 }
      - { series: 'process_start_time_seconds{instance="recovered"}', values: 0x119 7200x200 }
      # It jumped long ago, and could not be scraped for a while.
      - { series: 'covisit_kafka_jumps_total{instance="unseen"}', values: 1x50 _x30 1x240 }
      - { series: 'process_start_time_seconds{instance="unseen"}', values: 0x50 _x30 0x240 }
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="CovisitKafkaJumped", alertstate="firing"})
        eval_time: 125m
        exp_samples:
          - { labels: '{instance="new"}', value: 1 }
          - { labels: '{instance="restarted"}', value: 1 }
      - expr: ALERTS{alertname="CovisitKafkaJumped"}
        eval_time: 185m
        exp_samples: []

  - name: lasting troubles are seen though their counters start above zero
    interval: 1m
    input_series:
      - { series: 'covisit_http_requests_total{instance="a", status="503"}', values: 40+10x20 }
      - { series: 'covisit_pool_wait_seconds_total{instance="a"}', values: 100+120x20 }
      - { series: 'covisit_redis_failures_total{instance="a"}', values: 30+60x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="CovisitRequestsFailing"}', value: 1 }
          - { labels: '{alertname="CovisitPoolExhausted"}', value: 1 }
          - { labels: '{alertname="CovisitRedisFailing"}', value: 1 }

  - name: a topic is all bad from the start, and another only for a moment
    interval: 1m
    input_series:
      - { series: 'covisit_kafka_all_messages_bad{instance="a"}', values: 1x20 }
      - { series: 'covisit_kafka_all_messages_bad{instance="b"}', values: 0x7 1x2 0x10 }
    alert_rule_test:
      - alertname: CovisitKafkaMessagesBad
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: page, instance: a }
            exp_annotations:
              summary: "Every message of the Kafka topic that a follows is bad. The dataset's bad messages say why; correct the flags, and rewind."

  - name: Redis is behind for a moment, and later for good, as two servers report
    interval: 1m
    input_series:
      - { series: 'covisit_redis_removal_lag_seconds{job="covisit", instance="a"}', values: 0 60 120 0x6 0+60x10 }
      - { series: 'covisit_redis_removal_lag_seconds{job="covisit", instance="b"}', values: 0 60 120 0x6 0+60x10 }
    alert_rule_test:
      - alertname: CovisitRedisKeepsErasedData
        eval_time: 2m
        exp_alerts: []
      - alertname: CovisitRedisKeepsErasedData
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: ticket, job: covisit }
            exp_annotations:
              summary: "Redis has held erased, hidden or deleted data for over 5 minutes. Check that a server can delete keys there."
