# What dsh's bundle `dsh-experimental-session-search` adds, under its ids.

- insert:
    - id: optional-session-search
      name: cordis:group
      group: true
      isolate: { sessionQuery: true }
      config:
        - { id: optional-session-query-sqlite, name: '@deepseek-ai/dsh-session-query-sqlite' }
        - { id: optional-tool-session-query, name: '@deepseek-ai/dsh-tool-session-query' }
