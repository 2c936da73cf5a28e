// The responses of the routes in src/serve/web.

type Item =
  | { kind: 'user'; text: string }
  | { kind: 'note'; source: string; summary: string | null; text: string }
  | { kind: 'assistant'; html: string; reasoning: string }
  | { kind: 'attachment'; text: string }
  | CallItem
  | RunItem
  | ResultItem
  | { kind: 'command'; text: string; failed: boolean }
  | { kind: 'ending'; reason: { kind: 'aborted' | 'blocked' | 'max-tokens' | 'error' | 'interrupted'; error?: { message: string } } }

interface CallItem {
  kind: 'call'
  id: string
  /** The call of the program that made this one. */
  parent: string | null
  byUser: boolean
  tool: string
  category: 'read' | 'edit' | 'search' | 'execute' | 'fetch' | 'other'
  subject: string
  arguments: unknown
  detail: string | null
  diff: string | null
}

/** The workflow run that a call has started. */
interface RunItem {
  kind: 'run'
  id: string
  run: string
  name: string
  script: string
}

interface ResultItem {
  kind: 'result'
  id: string
  failed: boolean
  failure: string | null
  title: string | null
  text: string
  tail: string
  isPresented: boolean
  diff: string | null
}

/** What a command answers without writing it to the log. */
type CommandReport = { kind: 'report'; text: string } | { kind: 'help'; commands: Usage[] } | { kind: 'diff'; files: { path: string; diff: string }[]; note: string }

/** What became of a typed line. */
type Entered = CommandReport | { kind: 'sent'; id: string; notes: string[] } | { kind: 'ran' }

type Call = CallItem & { run?: RunItem; result?: ResultItem }

/** One block of a transcript. */
type Entry = Exclude<Item, CallItem | RunItem | ResultItem> | Call | CommandReport

interface PendingInput {
  id: string
  text: string
  /** Whether its turn ended before the model read it. */
  returned: boolean
}

interface PartialReply {
  html: string
  reasoning: string
  retry: string | null
}

interface Question {
  id: string
  question: string
  header?: string
  options: { label: string; description?: string }[]
  multiSelect: boolean
  /** HTML. */
  detail: string | null
  intent?: { kind: 'plan-review'; approve: string }
}

type Ask = { id: number; callId: string } & ({ kind: 'approval'; tool: string; arguments: unknown; reason: string; pattern: string | null } | { kind: 'answers'; questions: Question[] })

interface Chosen {
  workspace: string
  preset: string
  model: string
  permission: string
}

interface SessionState extends Chosen {
  status: 'idle' | 'running'
  plan: boolean
  tokens: number
  contextWindow: number | null
  cost: number | null
  permissions: string[]
  approvals: string[]
  /** The user's commands that are under way. */
  commands: string[]
  /** The MCP servers that a turn waits for. */
  starting: string[]
  todos: { content: string; status: 'pending' | 'in_progress' | 'completed' }[]
  goal: { goal: { objective: string; phase: 'active' | 'paused' | 'blocked' | 'complete'; maxGoalRounds: number; blockedReason?: { message: string } }; roundsStarted: number } | null
  jobs: { id: string; label: string; status: 'running' | 'stopping' | 'completed' | 'killed' | 'failed' }[]
  subagents: { id: string; label: string; status: 'idle' | 'running' }[]
}

interface LiveSession {
  partial: PartialReply
  asks: Ask[]
  pending: PendingInput[]
  /** The last lines of each running command, by the id of its call. */
  output: Record<string, string>
  state?: SessionState
  /** Why the session is read-only. */
  closed?: string
}

/** One line of a session's stream. A member is left out while it stays the same. */
interface SessionUpdate extends Partial<LiveSession> {
  reset?: true
  items: Item[]
}

interface Usage {
  name: string
  hint: string
  description: string
}

interface Menu {
  presets: { id: string; name: string | null; description: string | null }[]
  fault: string | null
  /** Absent if the preset does not load. */
  choices?: Chosen & { models: string[]; permissions: string[]; commands: Usage[]; missingKey: string | null }
}

interface SessionList {
  sessions: { id: string; title: string; cwd: string; updatedAt: number; forkedFrom: string | null; excerpt?: string }[]
  faults: string[]
  /** For each running session, whether it is waiting for the user. */
  busy: Record<string, boolean>
}

/** Fills `main`. The signal aborts when the user goes elsewhere. */
type Route = (main: HTMLElement, signal: AbortSignal, id: string) => Promise<void>

interface Window {
  trustedTypes?: { createPolicy(name: string, rules: { createHTML(html: string): string }): { createHTML(html: string): string } }
}
