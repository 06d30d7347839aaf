# Give this file to server or ingest with --config. Every key is optional but a project's name.
# flakeline-admin check --config FILE tries it out.
# A running server reads it again when it changes.
# A flag overrides the key of the same name. Relative paths start from this file's folder.

# Where readers of an issue can reach the dashboard.
public_url: https://flakeline.example.com

# The time between the server's passes over a source.
interval: 5m

projects:
  - name: orchard
    # public: true                          # anyone may read it, without a token
    # retention: 90d                        # older runs expire; trends and the evidence of open issues stay
    access:                                 # the roles of people who sign in
      admins: [github:a-login, group:platform]
      triagers: [group:developers]
      readers: ["email:*@example.com"]      # also subject:ID
      # repo: none                          # whose permissions give roles too; the default is the bot's
    sources:
      - github:example/orchard              # its issues and its GitHub Actions
      # - location: github:example/pears
      #   workflows: [ci.yml, "E2E*"]       # by file or by name; also exclude_workflows
      #   artifacts: ["junit-*"]            # also exclude_artifacts
      #   exclude_jobs: [lint]              # jobs and since apply here too
      #   actions: false                    # only its issues
      - location: gs://orchard-prow
        jobs: ["ci-orchard-*", "pull-orchard-*"]
        exclude_jobs: ["*-canary"]
        since: 30d                          # or a date, or all
        prow_url: https://prow.example.com  # for links to builds that state none
        # gcs_key_file: reader.json         # for a private bucket
        # gcs_default_credentials: true     # or Google's default credentials
      # - location: old-issues.csv          # a file of issues
      #   repo: example/orchard             # where the file does not say
      # - location: NOTES.md                # a changelog
      #   version: v1.2.0                   # where neither it nor its name says
      # - location: nightly-reports
      #   job_name: nightly
      #   repo: example/orchard             # the default is the git checkout around it
      #   layout: runs                      # or shards; the default is to guess
    rules:                                  # the first that matches claims a failure
      - name: registry-limit
        text: '429 Too Many Requests'
        job: ci-*
        title: The registry limits our pulls
        infrastructure: true
      - name: slow-detach
        test: "[sig-storage] Volume *"
        text: 'still attached to the \w+ node'
        issue: example/orchard#412
    # clusters:                             # each by a signature, which its page shows
    #   - signature: HASH
    #     title: Restores are refused across namespaces
    #     merge: [HASH, HASH]
    #   - signature: HASH
    #     split: [HASH]
    quarantine:
      auto: false                           # true quarantines proven flakes by itself
      max: 10                               # of its own at once
      term: 14d
      owner: orchard-team                   # for a flake whose test has no owner
    notify:                                 # each secret can be given by a key with _env, which names a variable
      smtp:
        host: mail.example.com
        port: 587
        tls: starttls                       # implicit or none
        from: flakeline@example.com
        # username: flakeline
        # password_env: SMTP_PASSWORD       # or password
      routes:
        - name: storage
          owners: [storage-team]            # a test must fit each of these three that is given
          jobs: ["ci-orchard-*"]
          sets: [release]
          news: [broken, recovered, flaky, quarantine, source, set, digest]
          email: [storage@example.com]
        # - {name: chat, slack_env: ORCHARD_CHAT}                           # or slack
        # - {name: pager, webhook_env: PAGER_URL, secret_env: PAGER_SECRET} # or webhook, and secret
    signal:
      # prow_jobs: [test-infra/config/jobs] # each TestGrid dashboard there becomes a set
      limits: {min_pass_percent: 75, max_duration: 2h, max_interval: 3h}
      sets:                                 # a source can read just these, with sets: [release]
        - name: release
          blocking: ["ci-orchard-*"]
          informing: [ci-orchard-soak]
    mainlines: [staging, "env/*"]           # besides the default branch, release branches and those of periodic jobs
    job_rules:                              # a stable name, and the branch really tested
      - match: 'e2e \(v[\d.]+\)'
        name: e2e
      - match: 'ci-orchard-e2e-(\d+)-(\d+)'
        branch: release-$1.$2
    renamed_repos:                          # keeps their jobs and tests
      example/grove: example/orchard
    test_aliases:
      - name: TestPick
        new_name: TestHarvest
    owners:
      # checkout: orchard                   # for its CODEOWNERS and OWNERS files
      rules:
        - test: "*Volume*"
          owners: [storage-team]
    triage:
      maintainers: [a-login]                # beside the members that GitHub names
      stale_after: 90d
      forms:                                # beside Kubernetes' and Karmada's
        - {kind: flake, jobs: [Affected jobs], tests: [Affected tests], since: [First seen], reason: [Error], sig: [Team]}
      queues:
        - {name: old-flakes, title: Old flakes, labels: [kind/flake], unassigned: true, older_than: 30d}
    bot:
      mode: plan                            # off, plan or live
      repo: example/orchard
      max_new_per_day: 10
      max_open: 20
      max_comments_per_day: 20              # on people's issues
      stale_after: 3d                       # writes nothing if the newest run is older
      approval: false                       # true holds each draft for a maintainer
      on_return: reopen                     # or successor
      umbrella_silences: false
      template: plain                       # kubernetes or karmada; or template_file: issue.md
      broken_labels: [kind/failing-test]
      flaky_labels: [kind/flake]
      owner_labels:                         # the default gives sig-NAME the label sig/NAME
        - {owner: storage-team, labels: [area/storage]}
      pull_comments: false
      label_issues: false
      point_at_duplicates: false
      mark_stale: false                     # with stale_label and close_stale_after: 30d
      # slack_webhook_env: ORCHARD_SLACK    # the default is FLAKELINE_SLACK_WEBHOOK
      # account: github-actions[bot]        # for a token that cannot ask who it is
