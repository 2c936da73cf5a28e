# The standard agent with two checks at the end of each turn. The config below spells out the defaults.

- id: standard
  name: cordis:include
  config:
    preset: standard

- id: verify
  name: ./verify.mjs
  config:
    evidence: true # an edit needs a successful check after it
    unstick: true # a turn may not end on `failStreak` failures in a row
    failStreak: 2
    maxSteersPerTurn: 2
    includeSubagents: true
    mutationTools: [write, edit]
    checkTools: [bash, pwsh]
    documentationSuffixes: [.md, .mdx, .txt, .rst, .adoc] # these alone need no check
