// What `qdsh workflow show --json` prints, as docs/reports.md describes it, and what the views share.

/** `unknown` is in no report: the page shows it for a live run while the server does not answer. */
type RunStatus = 'unknown' | 'running' | 'completed' | 'partial' | 'failed' | 'stopped' | 'refused' | 'interrupted'
type AgentStatus = 'queued' | 'running' | 'completed' | 'failed' | 'unfinished'
type Drawable = import('./render.js').Content
type AgentTone = AgentStatus | 'replayed' | 'retrying'
type Tokens = Record<'input' | 'cached' | 'output' | 'total', number>

type LimitName = 'maxAgents' | 'maxTokens' | 'maxCost' | 'maxFailures'
type NewLimits = Record<LimitName, number | null>

interface ModelTotals {
  provider: string
  model: string
  tokens: Tokens
  cost: number | null
}

interface RunCheck {
  kind: 'check' | 'runCheck' | 'writes' | 'submodule' | 'conflict' | 'unresolved'
  passed: boolean
  status: string
  command: string | null
  exitCode: number | null
  output: string
}

interface RunBatch {
  at: number
  durationMs: number
  tip: string
  changes: { call: string; commit: string }[]
  check: RunCheck | null
}

interface RunBranch {
  name: string
  base: string | null
  check: string | null
  setup: string | null
  landed: number
  waiting: number
  batches: RunBatch[]
}

/** The `answer` of an agent that is a command. */
interface CommandAnswer {
  exitCode: number | null
  stdout: string
  stderr: string
  timedOut: boolean
  signal: string | null
  truncated: boolean
}

interface RunAgent {
  id: string
  label: string
  phase: string
  replayed: boolean
  status: AgentStatus
  error: string | null
  errorCode: string | null
  attempt: number
  earlier: { attempt: number; answer: unknown; error: string | null } | null
  retries: number
  retry: { cause: string; at: number } | null
  tokens: Tokens
  cost: number | null
  provider: string | null
  model: string | null
  startedAt: number | null
  endedAt: number | null
  durationMs: number | null
  transcript: string | null
  prompt: string | null
  answer: unknown
  base: string | null
  branch: string | null
  command: boolean
  tries: number
  check: RunCheck | null
  checks: RunCheck[]
  waiting: boolean
  landed: boolean
  commit: string | null
  files: number
  added: number
  removed: number
  diff: string
  undone: string[]
  notUndone: string[]
  notes: string[]
}

interface RunReport {
  version: 1
  id: string
  name: string
  status: RunStatus
  error: string | null
  resume: string | null
  resumeLimits: NewLimits
  limits: NewLimits
  cwd: string
  script: string
  provider: string
  model: string
  args: unknown
  createdAt: number
  updatedAt: number
  totals: Record<AgentStatus | 'agents' | 'replayed' | 'durationMs', number> & {
    tokens: Tokens
    cost: number | null
    models: ModelTotals[]
    saved: { cache: number; reuse: { requests: number; tokens: number; cost: number | null } }
  }
  attempts: { status: RunStatus; error: string | null; startedAt: number; updatedAt: number }[]
  agents: RunAgent[]
  branch: RunBranch | null
  waits: { cause: string; count: number; longestMs: number; totalMs: number; until: number }[]
  throws: { error: string; deliberate: boolean; count: number; firstItem: string }[]
  logs: { at: number; text: string }[]
  result: unknown
  earlierResult: { attempt: number; value: unknown } | null
}

interface RunFilter {
  text: string
  status: AgentStatus | 'replayed' | null
  cause: string | null
}

interface CauseGroup {
  cause: string
  text: string
  count: number
}

/** What the reader has chosen to look at. */
interface RunChoices {
  filter: RunFilter
  selectedId: string | undefined
}

/** What the app or the saved report adds to the views of a run. */
interface RunExtras {
  besideTitle?: HTMLElement
  belowTrouble?: HTMLElement
  /** A control for an agent's transcript, shown instead of its path. */
  transcript?: (agent: RunAgent) => Drawable
}

/** All that a view of a run draws from. */
interface RunState {
  report: RunReport
  filter: RunFilter
  /** The agents that pass the filter, in the report's order. */
  matches: Set<RunAgent>
  selected: RunAgent | undefined
  /** The moment that the report describes. */
  now: number
}

interface RunActions {
  select(agent: RunAgent | undefined): void
  close(): void
  filter(change: Partial<RunFilter>): void
}

/** A view makes its element once, and changes it in place. */
interface View<State = RunState> {
  element: HTMLElement
  update(state: State): void
}
