# Example alerts for Prometheus. Every server gives the same values but for latency, so max folds them into one.
groups:
  - name: flakeline
    rules:
      - alert: FlakelineNotReady
        expr: flakeline_ready == 0 or absent(flakeline_ready)
        for: 5m
        annotations: {summary: "The server is down, or cannot use its database. /readyz says why."}
      - alert: FlakelineConfigRefused
        expr: flakeline_config_ok == 0
        for: 5m
        annotations: {summary: "The config file has changed, and cannot be used. The server's log says why."}
      - alert: FlakelineSourceBehind
        expr: max by (project, source) (flakeline_source_lag_seconds) > 3600
        annotations: {summary: "{{ $labels.source }} has not been read to its end for an hour."}
      - alert: FlakelineSourceFailing
        expr: max by (project, source) (flakeline_source_failing) == 1
        for: 30m
        annotations: {summary: "{{ $labels.source }} keeps failing. The Sources page says what to do."}
      - alert: FlakelineNoNewRuns
        expr: max by (project) (flakeline_newest_run_age_seconds) > 86400
        annotations: {summary: "No run of {{ $labels.project }} has arrived for a day."}
      - alert: FlakelineQueueGrowing
        expr: max by (project) (flakeline_queue_depth) > 500
        for: 30m
        annotations: {summary: "The servers do not keep up with {{ $labels.project }}."}
      - alert: FlakelineWorkSetAside
        expr: max by (project) (flakeline_set_aside) > 0
        for: 30m
        annotations: {summary: "Some work of {{ $labels.project }} keeps failing. The Sources page lists it."}
      - alert: FlakelineQuotaLow
        expr: max by (source) (flakeline_github_quota_remaining / flakeline_github_quota_limit) < 0.05
        for: 2h
        annotations: {summary: "{{ $labels.source }} uses up GitHub's quota hour after hour."}
      - alert: FlakelineBotRefused
        expr: max by (project) (increase(flakeline_bot_actions_total{outcome=~"refused|invalid"}[1h])) > 0
        annotations: {summary: "GitHub refused a write of the bot. Its log says why."}
      - alert: FlakelineSlow
        expr: >
          histogram_quantile(0.95, sum by (le) (rate(flakeline_http_request_duration_seconds_bucket{route!~".*uploads"}[10m]))) > 1
        for: 15m
        annotations: {summary: "One request in twenty takes over a second."}
