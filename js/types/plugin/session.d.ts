declare module '@deepseek-ai/dsh-session' {
  import type { CallConfig, Message, ToolSchema, Usage } from '@deepseek-ai/dsh-llm'

  interface Step {
    turn: number
    step: number
  }

  export interface TodoItem {
    content: string
    status: 'pending' | 'in_progress' | 'completed'
  }

  export interface RequestHeader {
    config: CallConfig
    system: string
    tools: ToolSchema[]
  }

  /** The data of each type of event. Add types of your own by declaration merging. */
  export interface SessionEventMap {
    'turn/start': { turn: number }
    'turn/end': { turn: number; reason: { kind: 'completed' | 'aborted' | 'blocked' | 'max-tokens' | 'error' | 'interrupted' } }
    'step/start': Step
    'step/end': Step
    'request/header': { header: RequestHeader }
    'user/message': Message
    'assistant/message': Step & { message: Message; usage: Usage }
    /** `arguments` is the model's text, which may not be JSON. */
    'tool/call': Step & { callId: string; name: string; arguments: string }
    'tool/result': Step & { message: Message & { toolCallId: string; isError: boolean }; error?: { code: string } }
    'todo/write': { todos: TodoItem[] }
  }

  export type SessionEvent = {
    [K in keyof SessionEventMap]: { type: K; seq: number; time: number; data: SessionEventMap[K] }
  }[keyof SessionEventMap]

  export interface Session {
    readonly id: string
    /** `delegationDepth` is 0 for a top-level agent. */
    readonly header: { cwd: string; createdAt: number; agentPreset: string; delegationDepth: number; parentSession?: string }
    readonly events: readonly SessionEvent[]
    /** The events whose `seq` is at least `from` and less than `to`. */
    snapshotEvents(from?: number, to?: number): readonly SessionEvent[]
    append<K extends keyof SessionEventMap>(type: K, data: SessionEventMap[K]): SessionEvent
    requestHeader(): RequestHeader | undefined
    /** What the model sees. */
    deriveMessages(): Message[]
  }

  export interface SessionProjections {
    register<State>(projection: { key: string; init(): State; apply(state: State, event: SessionEvent): State }): () => void
    stateOf(session: Session, key: string): any
  }
}
