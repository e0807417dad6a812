# Prometheus alert rules. List this file under rule_files, and scrape the servers as the job "covisit".
groups:
  - name: covisit
    rules:
      - alert: CovisitDown
        expr: up{job="covisit"} == 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. Check that it runs, and that Prometheus has a key."

      - alert: CovisitDatabaseDown
        expr: covisit_database_up == 0
        for: 1m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot reach Postgres. Its log has the cause."

      - alert: CovisitRequestsFailing
        expr: >-
          sum by (instance) (rate(covisit_http_requests_total{status=~"5.."}[5m]))
          / sum by (instance) (rate(covisit_http_requests_total[5m])) > 0.02
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "Over 2% of the requests to {{ $labels.instance }} fail. Its log has the causes, such as a full disk."

      - alert: CovisitPoolExhausted
        expr: rate(covisit_pool_wait_seconds_total[5m]) > 1
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "Requests to {{ $labels.instance }} queue for connections. Look for slow queries, or raise pool_max_conns."

      # Every server reports the same jobs, results and topic, so these take the largest.
      - alert: CovisitJobsFailing
        expr: max by (job) (covisit_jobs{state="failed"}) > 0
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "Jobs keep failing, and old results are being served. GET /v1/jobs has the errors."

      # Set this above your largest max_stale_seconds plus twice your longest build.
      - alert: CovisitResultsStale
        expr: max by (job, kind) (covisit_results_lag_seconds) > 1800
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "A change to {{ $labels.kind }} has waited over 30 minutes for a build. Look for a cancelled one in GET /v1/jobs."

      - alert: CovisitLiveCountsBehind
        expr: covisit_live_lag_seconds > 30
        for: 5m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} counts events more slowly than they come. Give it more CPU, or lower max_basket."

      - alert: CovisitKafkaDown
        expr: covisit_kafka_up == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "{{ $labels.instance }} cannot read its Kafka topic. Its log has the cause."

      - alert: CovisitKafkaBehind
        expr: max by (job) (covisit_kafka_lag_messages) > 100000
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: "Over 100,000 messages wait in Kafka. They are lost if they expire first."

      - alert: CovisitKafkaMessagesBad
        expr: covisit_kafka_all_messages_bad == 1
        for: 5m
        labels: { severity: page }
        annotations:
          summary: "Every message of the Kafka topic that {{ $labels.instance }} follows is bad. The dataset's bad messages say why; correct the flags, and rewind."

      # Most jumps come as a server starts, before it is scraped, and increase() has no earlier sample to see them by.
      # So any count is news if the series or the process is under an hour old.
      - alert: CovisitKafkaJumped
        expr: >-
          increase(covisit_kafka_jumps_total[1h]) > 0
          or (covisit_kafka_jumps_total > 0 unless last_over_time(covisit_kafka_jumps_total[1d] offset 1h))
          or (covisit_kafka_jumps_total > 0 and time() - process_start_time_seconds < 3600)
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} could not go on from a Kafka offset. The dataset's bad messages say what was passed over."

      - alert: CovisitRedisKeepsErasedData
        expr: max by (job) (covisit_redis_removal_lag_seconds) > 300
        labels: { severity: ticket }
        annotations:
          summary: "Redis has held erased, hidden or deleted data for over 5 minutes. Check that a server can delete keys there."

      - alert: CovisitRedisFailing
        expr: increase(covisit_redis_failures_total[5m]) > 0
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: "{{ $labels.instance }} cannot publish to Redis, whose lists grow stale. Its log has the cause."
