# Makes one change across a repository in eight pods, and ends with one branch that passes the tests.
#
# Copy shard.sh and land.sh to the repository's ci/. Build an image that has qdsh, bash, git 2.38 or later and the
# project's own tools. The nodes need Landlock, or qdsh refuses to run commands.
#
#   kubectl create secret generic qdsh --from-literal DEEPSEEK_API_KEY=... --from-literal GIT_TOKEN=...
#   kubectl apply -f kubernetes.yml
#
# When migrate-shards has ended, even with some files failed:
#
#   kubectl patch job migrate-land -p '{"spec": {"suspend": false}}'
apiVersion: v1
kind: ConfigMap
metadata:
  name: migrate
data:
  REPOSITORY: https://git.example.com/team/project.git
  # A commit, so that every pod starts from the same files.
  BASE: "0123456789abcdef0123456789abcdef01234567"
  BRANCH: migrate
  SHARDS: "8"
  SETUP: npm ci --cache "$TMPDIR/npm"
  CHECK: npm test
  CREDENTIAL_HELPER: '!f() { echo username=qdsh; echo "password=$GIT_TOKEN"; }; f'
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate-shards
spec:
  completionMode: Indexed
  completions: 8 # The same as SHARDS.
  parallelism: 8
  backoffLimitPerIndex: 1
  # When qdsh itself says that a run failed, another try would only pay again.
  podFailurePolicy:
    rules:
      - action: FailIndex
        onExitCodes: { operator: In, values: [1, 2, 3] }
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: shard
          image: registry.example.com/project-with-qdsh
          envFrom:
            - configMapRef: { name: migrate }
            - secretRef: { name: qdsh }
          resources:
            requests: { cpu: "4", memory: 4Gi }
          command: [sh, -ec]
          # The index counts from 0, and --shard from 1. --max-cost is for each shard.
          args:
            - |
              git clone -c credential.helper="$CREDENTIAL_HELPER" "$REPOSITORY" project
              cd project
              git checkout --detach "$BASE"
              exec sh ci/shard.sh "$BRANCH" "$((JOB_COMPLETION_INDEX + 1))" "$SHARDS" migrate --files 'src/**/*.js' \
                --args '{"change": "replace moment with date-fns"}' --setup "$SETUP" --check "$CHECK" --max-cost 5
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate-land
spec:
  suspend: true
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: land
          image: registry.example.com/project-with-qdsh
          envFrom:
            - configMapRef: { name: migrate }
          env:
            - name: GIT_TOKEN
              valueFrom:
                secretKeyRef: { name: qdsh, key: GIT_TOKEN }
          resources:
            requests: { cpu: "4", memory: 4Gi }
          command: [sh, -ec]
          args:
            - |
              git clone -c credential.helper="$CREDENTIAL_HELPER" "$REPOSITORY" project
              cd project
              git checkout --detach "$BASE"
              exec sh ci/land.sh "$BRANCH" "$SHARDS" --setup "$SETUP" --check "$CHECK"
