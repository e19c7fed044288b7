# promtool test rules deploy/prometheus/alerts.test.yml
#
# Each test lists all that its rule fires for, so the healthy series beside the faulty ones must
# stay quiet. `0+2x60` is 0, 2, 4 and so on for 60 steps, and `_` is a step with no sample.

rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a target that stays down fires, and a restart doesn't
    interval: 1m
    input_series:
      - series: up{job="intentgate", instance="down"}
        values: 0x10
      - series: up{job="intentgate", instance="healthy"}
        values: 1x10
      - series: up{job="intentgate", instance="restarted"}
        values: 1x3 0 1x5
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateDown", alertstate="firing"})
        eval_time: 4m
        exp_samples:
          - { labels: '{instance="down"}', value: 1 }

  - name: a job whose last target has gone fires
    interval: 1m
    input_series:
      - series: up{job="intentgate", instance="gone"}
        values: 1x10 stale
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertname="IntentgateMissing", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count by (job) (ALERTS{alertname="IntentgateMissing", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{job="intentgate"}', value: 1 }

  - name: one healthy upstream is enough
    interval: 1m
    input_series:
      - series: intentgate_upstream_healthy{job="intentgate", instance="none-left", upstream="bi-1", address="10.0.0.1:8080"}
        values: 0x10
      - series: intentgate_upstream_healthy{job="intentgate", instance="none-left", upstream="bi-2", address="10.0.0.2:8080"}
        values: 0x10
      - series: intentgate_upstream_healthy{job="intentgate", instance="one-left", upstream="bi-1", address="10.0.0.1:8080"}
        values: 0x10
      - series: intentgate_upstream_healthy{job="intentgate", instance="one-left", upstream="bi-2", address="10.0.0.2:8080"}
        values: 1x10
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateNoHealthyUpstream", alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - { labels: '{instance="none-left"}', value: 1 }

  - name: a certificate fires in its last week, and after it
    interval: 1m
    input_series:
      - series: intentgate_certificate_expiry_timestamp_seconds{job="intentgate", instance="expired", listener="server"}
        values: 60x10
      - series: intentgate_certificate_expiry_timestamp_seconds{job="intentgate", instance="six-days", listener="server"}
        values: 518400x10
      - series: intentgate_certificate_expiry_timestamp_seconds{job="intentgate", instance="eight-days", listener="server"}
        values: 691200x10
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateCertificateExpiring", alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - { labels: '{instance="expired"}', value: 1 }
          - { labels: '{instance="six-days"}', value: 1 }

  - name: an alert that lasts fires, and is named in both languages
    interval: 1m
    input_series:
      - series: intentgate_alert{job="intentgate", instance="a", kind="state_dir"}
        values: 1x10
      - series: intentgate_alert{job="intentgate", instance="a", kind="encoder"}
        values: 1 1 0x8
      - series: intentgate_alert{job="intentgate", instance="a", kind="redis"}
        values: 0x10
    alert_rule_test:
      - alertname: IntentgateAlertRaised
        eval_time: 1m
        exp_alerts: []
      - alertname: IntentgateAlertRaised
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: intentgate, instance: a, kind: state_dir, severity: warning }
            exp_annotations:
              summary: a has raised the alert state_dir. /status says what to mend.
              summary_zh: a 报告了 state_dir 告警，详情见工作台或 /status?lang=zh。

  - name: a refused connection fires for a while
    interval: 1m
    input_series:
      - series: intentgate_connections_refused_total{job="intentgate", instance="short"}
        values: 0x5 1x30
      - series: intentgate_connections_refused_total{job="intentgate", instance="healthy"}
        values: 0x36
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateConnectionsRefused", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{instance="short"}', value: 1 }
      - expr: count by (instance) (ALERTS{alertname="IntentgateConnectionsRefused", alertstate="firing"})
        eval_time: 30m
        exp_samples: []

  - name: guessing fires, and a few typos don't
    interval: 1m
    input_series:
      - series: intentgate_sign_ins_refused_total{job="intentgate", instance="guessed"}
        values: 0+5x20
      - series: intentgate_sign_ins_refused_total{job="intentgate", instance="typos"}
        values: 0x10 4x10
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateSignInsRefused", alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{instance="guessed"}', value: 1 }

  - name: a refused edit fires, but not a held or a mended one
    interval: 1m
    input_series:
      - series: intentgate_rules_refused{job="intentgate", instance="refused"}
        values: 1x30
      - series: intentgate_rules_refused{job="intentgate", instance="held"}
        values: 1x30
      - series: intentgate_rules_refused{job="intentgate", instance="mended"}
        values: 1x10 0x20
      - series: intentgate_rules_held{job="intentgate", instance="refused"}
        values: 0x30
      - series: intentgate_rules_held{job="intentgate", instance="held"}
        values: 1x30
      - series: intentgate_rules_held{job="intentgate", instance="mended"}
        values: 0x30
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateEditRefused", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count by (instance) (ALERTS{alertname="IntentgateEditRefused", alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{instance="refused"}', value: 1 }

  - name: a held edit fires after an hour
    interval: 1m
    input_series:
      - series: intentgate_rules_held{job="intentgate", instance="held"}
        values: 1x70
      - series: intentgate_rules_held{job="intentgate", instance="approved"}
        values: 1x40 0x30
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateEditHeld", alertstate="firing"})
        eval_time: 30m
        exp_samples: []
      - expr: count by (instance) (ALERTS{alertname="IntentgateEditHeld", alertstate="firing"})
        eval_time: 65m
        exp_samples:
          - { labels: '{instance="held"}', value: 1 }

  - name: even the first question passed over fires, but not old counts or ordinary traffic
    interval: 1m
    input_series:
      - series: up{job="intentgate", instance="first"}
        values: 1x60
      - series: intentgate_passed_over_total{job="intentgate", instance="first", reason="panic"}
        values: _x20 1x40
      - series: intentgate_passed_over_total{job="intentgate", instance="again", reason="too_costly"}
        values: 3x20 4x40
      - series: up{job="intentgate", instance="healthy"}
        values: 1x60
      - series: intentgate_passed_over_total{job="intentgate", instance="healthy", reason="panic"}
        values: 3x60
      - series: intentgate_passed_over_total{job="intentgate", instance="healthy", reason="path"}
        values: 0+100x60
      - series: up{job="intentgate", instance="newly-scraped"}
        values: _x20 1x40
      - series: intentgate_passed_over_total{job="intentgate", instance="newly-scraped", reason="panic"}
        values: _x20 3x40
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateQuestionsPassedOver", alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - { labels: '{instance="first"}', value: 1 }
          - { labels: '{instance="again"}', value: 1 }
      - expr: count by (instance) (ALERTS{alertname="IntentgateQuestionsPassedOver", alertstate="firing"})
        eval_time: 50m
        exp_samples: []

  - name: many unread bodies fire, but not a few or ordinary traffic
    interval: 1m
    input_series:
      - series: intentgate_passed_over_total{job="intentgate", instance="many", reason="compressed"}
        values: 0+2x20
      - series: intentgate_passed_over_total{job="intentgate", instance="healthy", reason="too_large"}
        values: 1x10 3x10
      - series: intentgate_passed_over_total{job="intentgate", instance="healthy", reason="no_question"}
        values: 0+100x20
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateBodiesUnread", alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{instance="many"}', value: 1 }

  - name: refused calls fire, and a scanner doesn't
    interval: 1m
    input_series:
      - series: intentgate_endpoint_failures_total{job="intentgate", instance="refusing", code="403"}
        values: 0+2x20
      - series: intentgate_endpoint_failures_total{job="intentgate", instance="scanned", code="404"}
        values: 0+50x20
      - series: intentgate_endpoint_failures_total{job="intentgate", instance="healthy", code="400"}
        values: 1x20
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateEndpointFailing", alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{instance="refusing"}', value: 1 }

  - name: a jump in the share asked again fires, but not more traffic or a handful
    interval: 5m
    input_series:
      - series: intentgate_asked_again_total{job="jumped"}
        values: 0+1x100 110+10x20
      - series: intentgate_decision_seconds_count{job="jumped"}
        values: 0+50x121
      - series: intentgate_asked_again_total{job="busier"}
        values: 0+1x100 110+10x20
      - series: intentgate_decision_seconds_count{job="busier"}
        values: 0+50x100 5500+500x20
      - series: intentgate_asked_again_total{job="handful"}
        values: 0x108 3x12
      - series: intentgate_decision_seconds_count{job="handful"}
        values: 0+1x121
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertname="IntentgateAskedAgainJumped", alertstate="firing"})
        eval_time: 8h
        exp_samples: []
      - expr: count by (job) (ALERTS{alertname="IntentgateAskedAgainJumped", alertstate="firing"})
        eval_time: 10h
        exp_samples:
          - { labels: '{job="jumped"}', value: 1 }

  - name: silence fires only in hours that were busy a week ago
    interval: 30m
    input_series:
      - series: intentgate_decision_seconds_count{job="cut-off"}
        values: 0+100x8 800x340
      - series: intentgate_decision_seconds_count{job="healthy"}
        values: 0+100x349
      - series: intentgate_decision_seconds_count{job="always-quiet"}
        values: 0+1x8 8x340
      - series: intentgate_decision_seconds_count{job="new"}
        values: _x330 0x19
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertname="IntentgateNoQuestions", alertstate="firing"})
        eval_time: 3d
        exp_samples: []
      - expr: count by (job) (ALERTS{alertname="IntentgateNoQuestions", alertstate="firing"})
        eval_time: 7d3h
        exp_samples:
          - { labels: '{job="cut-off"}', value: 1 }

  - name: the LLM fires by its share of failures, given enough of them
    interval: 1m
    input_series:
      - series: intentgate_llm_answers_total{job="intentgate", instance="flaky", outcome="ok"}
        values: 0+2x40
      - series: intentgate_llm_answers_total{job="intentgate", instance="flaky", outcome="timeout"}
        values: 0+1x40
      - series: intentgate_llm_answers_total{job="intentgate", instance="never-ok", outcome="timeout"}
        values: 0+1x40
      - series: intentgate_llm_answers_total{job="intentgate", instance="healthy", outcome="ok"}
        values: 0+100x40
      - series: intentgate_llm_answers_total{job="intentgate", instance="healthy", outcome="timeout"}
        values: 0+1x40
      - series: intentgate_llm_answers_total{job="intentgate", instance="quiet", outcome="timeout"}
        values: 1x20 2x20
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateLlmFailing", alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - { labels: '{instance="flaky"}', value: 1 }
          - { labels: '{instance="never-ok"}', value: 1 }

  - name: Redis fires by its share of failures, given enough of them
    interval: 1m
    input_series:
      - series: intentgate_redis_calls_total{job="intentgate", instance="flaky", outcome="ok"}
        values: 0+2x40
      - series: intentgate_redis_calls_total{job="intentgate", instance="flaky", outcome="down"}
        values: 0+1x40
      - series: intentgate_redis_calls_total{job="intentgate", instance="never-ok", outcome="down"}
        values: 0+1x40
      - series: intentgate_redis_calls_total{job="intentgate", instance="healthy", outcome="ok"}
        values: 0+100x40
      - series: intentgate_redis_calls_total{job="intentgate", instance="healthy", outcome="down"}
        values: 0+1x40
      - series: intentgate_redis_calls_total{job="intentgate", instance="quiet", outcome="down"}
        values: 1x20 2x20
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateRedisFailing", alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - { labels: '{instance="flaky"}', value: 1 }
          - { labels: '{instance="never-ok"}', value: 1 }

  - name: the encoder fires by its share of failures, given enough of them
    interval: 1m
    input_series:
      - series: intentgate_encoder_answers_total{job="intentgate", instance="flaky", outcome="ok"}
        values: 0+2x40
      - series: intentgate_encoder_answers_total{job="intentgate", instance="flaky", outcome="busy"}
        values: 0+1x40
      - series: intentgate_encoder_answers_total{job="intentgate", instance="never-ok", outcome="busy"}
        values: 0+1x40
      - series: intentgate_encoder_answers_total{job="intentgate", instance="healthy", outcome="ok"}
        values: 0+100x40
      - series: intentgate_encoder_answers_total{job="intentgate", instance="healthy", outcome="busy"}
        values: 0+1x40
      - series: intentgate_encoder_answers_total{job="intentgate", instance="quiet", outcome="busy"}
        values: 1x20 2x20
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateEncoderFailing", alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - { labels: '{instance="flaky"}', value: 1 }
          - { labels: '{instance="never-ok"}', value: 1 }

  - name: decisions that the store drops fire for a while
    interval: 1m
    input_series:
      - series: intentgate_stored_decisions_total{job="intentgate", instance="burst", result="dropped"}
        values: 0x5 40x30
      - series: intentgate_stored_decisions_total{job="intentgate", instance="healthy", result="dropped"}
        values: 0x36
      - series: intentgate_stored_decisions_total{job="intentgate", instance="healthy", result="written"}
        values: 0+100x36
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateStoreDropping", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{instance="burst"}', value: 1 }
      - expr: count by (instance) (ALERTS{alertname="IntentgateStoreDropping", alertstate="firing"})
        eval_time: 30m
        exp_samples: []

  - name: even the first dropped lines fire
    interval: 1m
    input_series:
      - series: up{job="intentgate", instance="first"}
        values: 1x60
      - series: intentgate_decision_log_lines_total{job="intentgate", instance="first", result="dropped"}
        values: _x20 40x40
      - series: intentgate_decision_log_lines_total{job="intentgate", instance="again", result="dropped"}
        values: 3x20 9x40
      - series: up{job="intentgate", instance="healthy"}
        values: 1x60
      - series: intentgate_decision_log_lines_total{job="intentgate", instance="healthy", result="written"}
        values: 0+100x60
      - series: intentgate_decision_log_lines_total{job="intentgate", instance="healthy", result="dropped"}
        values: _x20 0x40
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="IntentgateDecisionLogDropping", alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - { labels: '{instance="first"}', value: 1 }
          - { labels: '{instance="again"}', value: 1 }
      - expr: count by (instance) (ALERTS{alertname="IntentgateDecisionLogDropping", alertstate="firing"})
        eval_time: 50m
        exp_samples: []
