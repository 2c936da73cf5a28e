// Subagents and jobs.
declare module '@deepseek-ai/cordis' {
  interface Context {
    subagents: import('@deepseek-ai/dsh-subagent').Subagents
    jobs: import('@deepseek-ai/dsh-jobs').Jobs
  }

  type WorkflowRun = { id: string; meta: { name: string; description: string } }
  type WorkflowChild = { seq: number; label: string; phase?: string; childId: string }

  interface Events {
    'subagent/start'(info: import('@deepseek-ai/dsh-subagent').RunInfo): void
    'subagent/end'(info: import('@deepseek-ai/dsh-subagent').RunEndInfo): void
    'workflow/start'(run: WorkflowRun): void
    'workflow/phase'(run: WorkflowRun, title: string): void
    'workflow/log'(run: WorkflowRun, text: string): void
    'workflow/agent-start'(run: WorkflowRun, child: WorkflowChild): void
    'workflow/agent-end'(run: WorkflowRun, child: WorkflowChild & { outcome: 'completed' | 'failed' | 'cancelled' }): void
    'workflow/end'(run: WorkflowRun, result: { stopReason: 'completed' | 'cancelled' | 'error'; error?: string; agentsStarted: number }): void
  }
}

declare module '@deepseek-ai/dsh-subagent' {
  import type { Agent } from '@deepseek-ai/dsh-agent'
  import type { CallConfig, ContentBlock, Signal } from '@deepseek-ai/dsh-llm'

  export interface StartRequest {
    parent: Agent
    prompt: ContentBlock[]
    agentOptions?: Partial<CallConfig>
    agentPreset?: string
    cwd?: string
    /** A JSON Schema. The answer arrives as `structured`. */
    outputSchema?: object
    /** It can only lower the harness's limit. */
    maxDepth?: number
    toolFilter?: { allow?: string[]; deny?: string[] }
    persona?: string
  }

  /** The signal cancels only the startup, not a running child. */
  export type StartSpec = { provider: string; label: string; childId?: string; request: StartRequest; signal?: Signal }
  export type StopReason = 'completed' | 'aborted' | 'error' | 'max-tokens' | 'refusal'
  export type RunInfo = { runId: string; id: string; provider: string; local: boolean }
  export type RunEndInfo = RunInfo & { stopReason: StopReason; lastAssistantMessage: ContentBlock[] }
  export type Listed = { id: string; label: string; activity: 'running' | 'inactive'; parentId: string; depth: number }

  export interface Run {
    /** A child that fails still resolves this. */
    result: Promise<{ output: ContentBlock[]; structured?: unknown; diagnostic?: string; stopReason: StopReason }>
    /** Stops the child, and waits until it has stopped. */
    dispose(): Promise<void>
  }

  export interface Provider {
    name: string
    /** A request that has one of these is refused unless the provider declares it. */
    capabilities: { outputSchema?: boolean; toolFilter?: boolean; persona?: boolean; agentPreset?: boolean }
    inheritsParentContext?: boolean
    start(request: StartRequest & { label: string; signal: Signal }): Promise<Run & { id: string }>
    /** With this, qdsh runs the provider's continuable children itself. */
    prepareContinuable?(request: { sessionId: string; parent: Agent; signal: Signal }): Promise<{ seed?: Agent['session']['events'] }>
  }

  export interface Subagents {
    /**
     * With `caller` the child gives one answer. With `parent` it stays alive, and the parent is notified each time it
     * finishes.
     */
    startActivation(spec: StartSpec & { delivery: 'caller' | 'parent' }): Promise<Run & { childId: string; messageId: string }>
    /** Runs a child for one answer. The signal stops the child at any time. */
    start(provider: string, request: StartRequest & { label?: string; signal?: Signal }): Promise<Run & { id: string; localAgent?: Agent }>
    startContinuable(spec: StartSpec): Promise<{ childId: string; messageId: string }>
    /** Queues a turn for a child. */
    followup(parent: Agent, childId: string, content: ContentBlock[], options?: { source?: { kind: string }; signal?: Signal }): Promise<string>
    /** Steers a child, or the sender's parent. */
    sendMessage(sender: Agent, targetId: string, content: ContentBlock[], options?: { signal?: Signal }): Promise<string>
    interrupt(childId: string, authority: { kind: 'ancestor'; agent: Agent } | { kind: 'user'; parentSessionId: string }): void
    listChildren(parentId: string): Promise<Listed[]>
    listDescendants(rootId: string): Promise<Listed[]>
    /** Stops and unloads every continuable child below these agents. */
    drainDescendants(parents: Agent[]): Promise<void>
    registerProvider(provider: Provider): () => void
    /** Runs before the first step of each continuable child, and returns what undoes it. */
    registerContinuableSetup(setUp: (ctx: Agent['ctx']) => (() => void) | undefined): () => void
    /** The names of the providers. */
    list(): string[]
    getProvider(name: string): { name: string; inheritsParentContext: boolean; capabilities: Record<string, boolean> } | undefined
  }
}

declare module '@deepseek-ai/dsh-jobs' {
  import type { Agent } from '@deepseek-ai/dsh-agent'
  import type { Signal } from '@deepseek-ai/dsh-llm'

  /** An agent or its id. */
  export type Owner = Agent | string
  export type JobOutcome = { status: 'completed' | 'killed' | 'failed'; detail?: string; result?: string }

  export interface JobSnapshot {
    id: string
    kind: string
    label: string
    status: 'running' | 'stopping' | JobOutcome['status']
    detail?: string
    startedAt: number
    finishedAt?: number
  }

  export interface JobSpec {
    kind: string
    label: string
    owner: Owner
    /** How much unread output is kept. */
    outputLimitBytes?: number
    run(job: { id: string; append(text: string): void }): { cancel(): void; done: Promise<JobOutcome>; readOutput?(): string }
  }

  export interface Jobs {
    start(spec: JobSpec): string
    onJobDone(listener: (job: JobSnapshot, owner: Agent) => unknown): () => void
    onJobsChanged(listener: (owner: Agent) => unknown): () => void
    list(owner: Owner): JobSnapshot[]
    get(id: string, owner: Owner): JobSnapshot
    read(id: string, owner: Owner): { text: string; snapshot: JobSnapshot }
    kill(id: string, owner: Owner, reason?: string): 'requested' | 'already-finished'
    wait(id: string, timeoutMs: number, owner: Owner, signal?: Signal): Promise<JobSnapshot>
  }
}
