declare module '@deepseek-ai/dsh-agent' {
  import type { Context, Dispose } from '@deepseek-ai/cordis'
  import type { CallConfig, GenerateOptions, LlmFailure, Message, NewMessage, Signal, StreamChunk, ToolSchema } from '@deepseek-ai/dsh-llm'
  import type { Session } from '@deepseek-ai/dsh-session'

  /** The same object for as long as the agent lives, so it can key a `WeakMap`. */
  export interface Agent {
    readonly id: string
    readonly session: Session
    readonly options: { provider: string; model: string }
    readonly status: 'idle' | 'running'
    /** Anything registered here applies only to this agent, and is removed when the agent ends. */
    readonly ctx: Context
    readonly inbox: Record<'append' | 'prepend', (target: 'next-step' | 'next-turn', message: NewMessage) => void>
    /** Adds a message to the next step, and keeps the turn going. */
    steer(message: NewMessage): void
    /** Adds a message to the next step, without waking an idle agent. */
    inject(message: NewMessage): void
    /** Queues a turn. */
    followup(message: NewMessage): void
    whenIdle(): Promise<void>
  }

  export interface Agents {
    get(id: string): Agent | undefined
    list(): Agent[]
    /** The agent on whose behalf the code is running. */
    currentInitiator(): Agent | undefined
    create(options?: Opening & {
      sessionId?: string
      meta?: { cwd?: string; agentPreset?: string; parentSession?: string }
      seed?: Session['events']
    }): Promise<AgentHandle>
    /** Opens a stored session, or a child that `create` made. */
    resume(options: Opening & { resumeSessionId: string }): Promise<AgentHandle>
  }

  export type Opening = { agentOptions?: Partial<CallConfig>; signal?: Signal; setup?(ctx: Context): unknown }
  export type AgentHandle = { agent: Agent; dispose(): Promise<void> }

  export interface Assembly {
    sections: { name: string; text: string }[]
    contexts: { name: string; text: string }[]
    tools: ToolSchema[]
    variables: Record<string, string>
  }

  export interface Section {
    /** It replaces an outer section of the same name. */
    name: string
    order: number
    text: string | ((context: { agent: Agent }) => string)
  }

  export interface SystemPrompt {
    /** A part of the system prompt, or with `complete` the whole of it. */
    section(section: Section & { complete?: boolean }): Dispose
    /** Text that changes during a session. It goes into the history, which keeps the provider's prefix cache valid. */
    context(context: Section): Dispose
    /** Defines the value of `{{name}}` in the prompt. */
    variable(name: string, value: (context: { agent: Agent }) => string): Dispose
    /** The sort order of a built-in section, by a name such as `DEPLOYMENT_PERSONA_PREFIX`. */
    getSectionOrder(name: string): number | undefined
    getContextOrder(name: string): number | undefined
    suppressRuntimeContext(): Dispose
  }

  /** Turns and steps count from 1. */
  export interface Step {
    agent: Agent
    turn: number
    step: number
    signal: Signal
  }

  export type StepDecision = { kind: 'enter'; messages: NewMessage[] } | { kind: 'reject' }
  export type Retry = { kind: 'retry' } | undefined
  export type Next<T> = () => Promise<T>
  export type Awaitable<T> = T | Promise<T>

  export interface AgentEvents {
    'agent/created'(event: { agent: Agent }): unknown
    'agent/session-start'(event: { agent: Agent; source: string }): void
    'agent-preset/selected'(sessionId: string, agentPreset: string): void
    'agent/disposed'(event: { agent: Agent }): void
    'agent/inbox/inserted'(event: { agent: Agent; message: Message }): void
    'agent/inbox/claimed'(event: { agent: Agent; message: Message; turn: number }): void
    'agent/pre-step'(event: Step & { messages: Message[] }, next: Next<StepDecision>): Awaitable<StepDecision>
    'agent/request'(event: Step, next: Next<CallConfig>): Awaitable<CallConfig>
    'llm/stream'(options: GenerateOptions, next: () => AsyncIterable<StreamChunk>): AsyncIterable<StreamChunk>
    'agent/request-error'(event: Step & { failure: LlmFailure }, next: Next<Retry>): Awaitable<Retry>
    /** The turn ends unless a listener calls `agent.steer`. */
    'agent/turn-stopping'(event: Omit<Step, 'step'>): Awaitable<void>
    'system-prompt/assemble'(assembly: Assembly, context: { agent: Agent }, next: Next<Assembly>): Awaitable<Assembly>
  }
}
