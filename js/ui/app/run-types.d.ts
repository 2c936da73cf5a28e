// What the routes under /api/runs give, besides a report.

interface RunList {
  runs: (Pick<RunReport, 'id' | 'name' | 'status' | 'cwd' | 'createdAt'> & { cost: number | null })[]
  faults: string[]
}

/** A line of a run's stream. It has a `report`, or else `progress`, `logs` and `queue`. */
interface RunUpdate {
  report?: RunReport
  progress?: Partial<RunReport>
  logs?: RunReport['logs']
  queue?: Pick<RunBranch, 'landed' | 'waiting' | 'batches'> | null
  changed: [number, RunAgent][]
  closed?: string
}

interface ResumePreview {
  kept: number
  willRun: { label: string; reason: 'failed' | 'unfinished' | 'notStarted' | 'changed' | 'outdated' }[]
  mayRun: { label: string }[]
  mayCost: number | null
  scriptChanged: boolean
  error: string | null
}
