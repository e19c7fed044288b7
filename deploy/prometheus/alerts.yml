# Alert rules for intentgate. docs/monitoring.md says how to load them.
# They expect its admin listener to be scraped as the job "intentgate".
# intentgate 的告警规则。抓取管理端口的任务（job）须命名为 intentgate。

groups:
  - name: intentgate-serving
    rules:
      - alert: IntentgateDown
        expr: up{job="intentgate"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} doesn't answer scrapes. Check the process, and the admin token."
          summary_zh: "无法抓取 {{ $labels.instance }} 的指标，请检查进程和管理令牌。"

      # A target that discovery no longer lists has no `up` to be 0.
      - alert: IntentgateMissing
        expr: absent(up{job="intentgate"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The job intentgate has no targets. Every replica is gone, or the job has another name."
          summary_zh: "抓取任务 intentgate 没有任何目标：副本都已消失，或者任务不叫这个名字。"

      - alert: IntentgateNoHealthyUpstream
        expr: max without (upstream, address) (intentgate_upstream_healthy) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No FineBI node passes the health check of {{ $labels.instance }}. /status has each cause."
          summary_zh: "{{ $labels.instance }} 后面的 FineBI 节点都没有通过健康检查，原因见 /status。"

      # The alert `certificate` has been raised for a week by now.
      - alert: IntentgateCertificateExpiring
        expr: intentgate_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        labels: { severity: critical }
        annotations:
          summary: "The {{ $labels.listener }} certificate of {{ $labels.instance }} expires within 7 days, or has expired."
          summary_zh: "{{ $labels.instance }} 的 {{ $labels.listener }} 证书将在 7 天内过期，或者已经过期。"

      - alert: IntentgateAlertRaised
        expr: intentgate_alert == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has raised the alert {{ $labels.kind }}. /status says what to mend."
          summary_zh: "{{ $labels.instance }} 报告了 {{ $labels.kind }} 告警，详情见工作台或 /status?lang=zh。"

      # The alert `open_files` clears after a minute, which is too soon for the rule above.
      - alert: IntentgateConnectionsRefused
        expr: increase(intentgate_connections_refused_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} ran out of file descriptors, and refused connections. Raise its limit."
          summary_zh: "{{ $labels.instance }} 打开的文件数达到上限，有连接被拒绝，请调高上限。"

      - alert: IntentgateSignInsRefused
        expr: increase(intentgate_sign_ins_refused_total[15m]) > 20
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} refused over 20 sign-ins in 15 minutes. Someone may be guessing passwords."
          summary_zh: "{{ $labels.instance }} 在 15 分钟内拒绝了 20 次以上的登录，可能有人在猜密码。"

  - name: intentgate-edits
    rules:
      # A held save counts as refused too, but its approver is given longer. Any held change hides
      # a refusal in this way, and then fires IntentgateEditHeld.
      - alert: IntentgateEditRefused
        expr: intentgate_rules_refused == 1 unless intentgate_rules_held == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} doesn't serve the rule files on disk: they are refused or were undone. /status says why."
          summary_zh: "{{ $labels.instance }} 磁盘上的规则文件没有生效：被拒绝了，或者已被撤销。原因见工作台或 /status?lang=zh。"

      - alert: IntentgateEditHeld
        expr: intentgate_rules_held == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "A change has been held on {{ $labels.instance }} for an hour. Approve it or drop it."
          summary_zh: "{{ $labels.instance }} 上有修改已暂缓生效一小时，请批准或放弃。"

  - name: intentgate-questions
    rules:
      # One of these is enough. A reason's series appears with its first count, which increase()
      # can't see, so the second half looks for a new series on a target that isn't new.
      - alert: IntentgateQuestionsPassedOver
        expr: |
          increase(intentgate_passed_over_total{reason=~"panic|too_costly|memory|unknown_type|several_types"}[15m]) > 0
          or (
            intentgate_passed_over_total{reason=~"panic|too_costly|memory|unknown_type|several_types"}
            unless intentgate_passed_over_total offset 15m
            and on (job, instance) up offset 15m == 1
          )
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} let questions go on undecided: {{ $labels.reason }}."
          summary_zh: "{{ $labels.instance }} 上有问题未经判定就被放行，原因是 {{ $labels.reason }}。"

      # These bodies weren't read, so a few may be no questions at all. The reasons that neither
      # rule names are FineBI's ordinary traffic.
      - alert: IntentgateBodiesUnread
        expr: increase(intentgate_passed_over_total{reason=~"too_large|too_slow|too_deep|compressed|signed"}[15m]) > 10
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} can't read many requests on gateway.chat_paths: {{ $labels.reason }}."
          summary_zh: "{{ $labels.instance }} 无法读取 gateway.chat_paths 上的许多请求，原因是 {{ $labels.reason }}。"

      # Any scanner causes 404 and 405.
      - alert: IntentgateEndpointFailing
        expr: increase(intentgate_endpoint_failures_total{code!~"404|405"}[15m]) > 10
        labels: { severity: warning }
        annotations:
          summary: "The preprocessing URL of {{ $labels.instance }} answers many calls with {{ $labels.code }}."
          summary_zh: "{{ $labels.instance }} 的预处理地址对许多请求返回了 {{ $labels.code }}。"

      - alert: IntentgateAskedAgainJumped
        expr: |
          sum by (job) (increase(intentgate_asked_again_total[1h]))
            / sum by (job) (increase(intentgate_decision_seconds_count[1h]))
          > 3 * sum by (job) (increase(intentgate_asked_again_total[7d] offset 1h))
            / sum by (job) (increase(intentgate_decision_seconds_count[7d] offset 1h))
          and sum by (job) (increase(intentgate_asked_again_total[1h])) >= 10
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Users ask rerouted questions again over three times as often as usual. Look at the last edit."
          summary_zh: "问题被改判后，用户重问的比例超过了平时的三倍，请检查最近一次修改。"

      # Working hours are those that were busy a week ago, so no time zone is needed. A public
      # holiday looks the same as a fault, hence the low severity. The histogram's count is used
      # since it is there from the start, unlike the series of the decisions' counter.
      - alert: IntentgateNoQuestions
        expr: |
          sum by (job) (increase(intentgate_decision_seconds_count[2h])) == 0
          and sum by (job) (increase(intentgate_decision_seconds_count[2h] offset 7d)) >= 50
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "No question has come for two hours, which were busy a week ago. Unless it is a holiday, check FineChatBI's side."
          summary_zh: "已有两小时没有收到问题，而上周同一时段有不少。如果不是节假日，请检查 FineChatBI 的接入配置。"

  # A total failure raises intentgate's own alert. These also catch one that comes and goes.
  - name: intentgate-dependencies
    rules:
      - alert: IntentgateLlmFailing
        expr: |
          (sum without (outcome) (increase(intentgate_llm_answers_total{outcome!="ok"}[30m])) >= 5)
          > 0.2 * sum without (outcome) (increase(intentgate_llm_answers_total[30m]))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The LLM gives {{ $labels.instance }} no type for over 20% of the questions put to it."
          summary_zh: "{{ $labels.instance }} 交给大模型的问题，超过 20% 没有得到类型。"

      - alert: IntentgateRedisFailing
        expr: |
          (sum without (outcome) (increase(intentgate_redis_calls_total{outcome!="ok"}[30m])) >= 5)
          > 0.05 * sum without (outcome) (increase(intentgate_redis_calls_total[30m]))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Over 5% of the calls from {{ $labels.instance }} to Redis fail, so follow-ups lose their history."
          summary_zh: "{{ $labels.instance }} 对 Redis 的调用超过 5% 失败，追问会缺少对话历史。"

      - alert: IntentgateEncoderFailing
        expr: |
          (sum without (outcome) (increase(intentgate_encoder_answers_total{outcome!="ok"}[30m])) >= 5)
          > 0.1 * sum without (outcome) (increase(intentgate_encoder_answers_total[30m]))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The encoder of {{ $labels.instance }} misses over 10% of questions, which the built-in model answers alone."
          summary_zh: "{{ $labels.instance }} 的编码器对超过 10% 的问题没有作答，这些问题由内置模型单独判断。"

      # The alert `state_dir` clears a minute after a burst, which is too soon for IntentgateAlertRaised.
      - alert: IntentgateStoreDropping
        expr: increase(intentgate_stored_decisions_total{result="dropped"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "The store of {{ $labels.instance }} drops decisions, so searches and reports will lack them. Check its disk."
          summary_zh: "{{ $labels.instance }} 的存储库丢弃了部分判定记录，搜索和报表会缺少这些记录，请检查磁盘。"

      # The second half is for the first lines that are dropped, as in IntentgateQuestionsPassedOver.
      - alert: IntentgateDecisionLogDropping
        expr: |
          increase(intentgate_decision_log_lines_total{result="dropped"}[15m]) > 0
          or (
            intentgate_decision_log_lines_total{result="dropped"} > 0
            unless intentgate_decision_log_lines_total offset 15m
            and on (job, instance) up offset 15m == 1
          )
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} drops lines of the decision log. Check its disk."
          summary_zh: "{{ $labels.instance }} 丢弃了部分判定日志，请检查磁盘。"
