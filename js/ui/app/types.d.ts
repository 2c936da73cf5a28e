// The responses of the routes in src/serve/web.

type Item =
  | { kind: 'user'; text: string }
  | { kind: 'note'; source: string; text: string }
  | { kind: 'assistant'; html: string; reasoning: string }
  | { kind: 'call'; id: string; tool: string; subject: string; arguments: unknown }
  | { kind: 'result'; id: string; text: string; failed: boolean; diff: string | null }
  | { kind: 'command'; text: string; failed: boolean }
  | { kind: 'ending'; reason: { kind: 'aborted' | 'blocked' | 'max-tokens' | 'error' | 'interrupted'; error?: { message: string } } }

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

type Ask = { id: number } & ({ kind: 'approval'; tool: string; arguments: unknown; reason: string } | { kind: 'answers'; questions: Question[] })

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
  todos: { content: string; status: 'pending' | 'in_progress' | 'completed' }[]
  goal: { goal: { objective: string; phase: 'active' | 'paused' | 'blocked' | 'complete'; maxGoalRounds: number; blockedReason?: { message: string } }; roundsStarted: number } | null
  jobs: { id: string; label: string; status: 'running' | 'stopping' | 'completed' | 'killed' | 'failed' }[]
  subagents: { id: string; label: string; status: 'idle' | 'running' }[]
}

/** One line of a session's stream. A member is left out while it stays the same. */
interface SessionUpdate {
  reset?: true
  items: Item[]
  partial?: PartialReply
  asks?: Ask[]
  state?: SessionState
  /** Why the session is read-only. */
  closed?: string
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
  sessions: { id: string; title: string; cwd: string; updatedAt: number }[]
  faults: string[]
  /** For each running session, whether it is waiting for the user. */
  busy: Record<string, boolean>
}

/** Fills `main`. The signal aborts when the user goes elsewhere. */
type Route = (main: HTMLElement, signal: AbortSignal, id: string) => Promise<void>

interface Window {
  trustedTypes?: { createPolicy(name: string, rules: { createHTML(html: string): string }): { createHTML(html: string): string } }
}
