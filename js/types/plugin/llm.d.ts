declare module '@deepseek-ai/dsh-llm' {
  import type { Dispose } from '@deepseek-ai/cordis'

  /** `AbortSignal`, where your project declares one. */
  export type Signal = typeof globalThis extends { AbortSignal: { prototype: infer S } }
    ? S
    : { readonly aborted: boolean; throwIfAborted(): void }

  export type ContentBlock =
    | { type: 'text'; text: string }
    | { type: 'reasoning'; text: string }
    | { type: 'tool-call'; id: string; name: string; arguments: string }
    | { type: 'tool-result'; toolCallId: string; content: ContentBlock[]; isError?: boolean }

  export interface Message {
    id: string
    role: 'user' | 'assistant'
    content: ContentBlock[]
    /** `user`, `model`, `tool`, or a name that a plugin chose. */
    source: { kind: string; [detail: string]: unknown }
  }

  export type NewMessage = Omit<Message, 'id'> & { id?: string }

  export interface ToolSchema {
    name: string
    description: string
    parameters: Record<string, unknown>
  }

  export interface CallConfig {
    provider: string
    model: string
    reasoningEffort?: string
    maxTokens?: number
    temperature?: number
  }

  export interface GenerateOptions extends CallConfig {
    system?: string
    messages: Message[]
    tools?: ToolSchema[]
    signal?: Signal
  }

  export interface Usage {
    inputTokens: number
    outputTokens: number
    cacheReadTokens?: number
  }

  export interface LlmFailure {
    message: string
    code: string
    status?: number
  }

  /** Each block starts and ends, `usage` follows the blocks, and `finish` is last. */
  export type StreamChunk =
    | { type: 'block-start'; index: number; blockType: ContentBlock['type'] }
    | { type: 'text-delta' | 'reasoning-delta'; index: number; text: string }
    | { type: 'tool-call-delta'; index: number; id: string; name?: string; argumentsDelta: string }
    | { type: 'block-end'; index: number; block: ContentBlock }
    | { type: 'usage'; usage: Usage }
    | { type: 'finish'; reason: { kind: 'stop' | 'tool-calls' | 'max-tokens' } | { kind: 'error' | 'aborted'; failure: LlmFailure }; providerPayload?: object }

  export abstract class LlmAdapter {
    abstract stream(options: GenerateOptions): AsyncIterable<StreamChunk>
    resolveModel(provider: string, model: string, signal?: Signal): Promise<{ provider: string; id: string; name: string }>
    listModels(provider: string): Promise<readonly { id: string; name: string }[]>
  }

  export interface LlmService {
    /** A failure comes as the `finish` chunk. */
    stream(options: CallConfig & { system?: string; messages: NewMessage[]; signal?: Signal }): AsyncIterable<StreamChunk>
    registerAdapter(providers: string[], adapter: LlmAdapter): Dispose
  }

  export class HarnessError extends Error {
    constructor(message: string, code: string, options?: ErrorOptions)
    readonly code: string
  }

  export class LlmError extends HarnessError {
    constructor(message: string, code: string, options?: ErrorOptions & { status?: number; providerRetryAfterMs?: number })
    readonly failure: LlmFailure
  }

  /** Gathers a stream into whole blocks. */
  export class BlockAssembler {
    push(chunk: StreamChunk): void
    blocks(): ContentBlock[]
  }

  export function CallId(id: string): string
  export function ToolCallId(id: string): string
  export function createUserMessage(fields: Pick<Message, 'content' | 'source'>): Message
  export function createAssistantMessage(fields: { content: ContentBlock[]; source: { provider: string; model: string } }): Message
  export function createToolResultMessage(result: { callId: string; content: ContentBlock[]; isError: boolean }): Message
  export function attributionHeaders(): Record<string, string>
}
