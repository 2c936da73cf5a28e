declare module '@deepseek-ai/dsh-tools' {
  import type { Dispose } from '@deepseek-ai/cordis'
  import type { Agent, Awaitable, Next } from '@deepseek-ai/dsh-agent'
  import type { ContentBlock, NewMessage, Signal, ToolSchema } from '@deepseek-ai/dsh-llm'
  import { HarnessError } from '@deepseek-ai/dsh-llm'

  /** One call. It is the same object in every event about that call. */
  export interface ToolExecution {
    readonly agent: Agent
    readonly callId: string
    readonly name: string
    readonly arguments: any
    /** The file or folder that the call names, with `.`, `..` and links resolved. Relative to the workspace if inside it. */
    readonly path?: string
    readonly absolutePath?: string
    readonly signal: Signal
  }

  export interface ToolResult {
    content: ContentBlock[]
    isError: boolean
    value?: any
    /** What `output.presentationMeta` gave. */
    meta?: any
  }

  export type FileDiff = { path: string; oldText: string | null; newText: string }

  export type ToolCallView = { title: string; locations?: { path: string; line?: number }[] } & (
    | { card: 'generic'; kind?: 'read' | 'edit' | 'delete' | 'move' | 'search' | 'execute' | 'fetch' | 'other'; rawInput?: unknown; content?: ContentBlock[] }
    | { card: 'terminal'; description?: string }
    | { card: 'diff'; diffs: FileDiff[] }
  )

  export type ToolResultView = { title?: string } & (
    | { card: 'generic'; content?: ContentBlock[] }
    | { card: 'terminal'; output?: string; exitCode?: number; signal?: string }
    | { card: 'diff'; diffs: FileDiff[] }
    | { card: 'read'; path: string; lines: { number: number; text: string }[] }
    | { card: 'search'; shape: 'paths'; paths: string[]; truncated: boolean; total: number }
    | { card: 'search'; shape: 'matches'; files: { path: string; matches: { lineNumber: number; line: string }[] }[]; truncated: boolean; total: number }
    | { card: 'web'; kind: 'search'; sources: { url: string; title?: string }[]; answer?: string; truncated: boolean }
    | { card: 'web'; kind: 'fetch'; url: string; statusCode: number; truncated: boolean }
  )

  export interface ToolDefinition<Args = any, Value = any, Parameters = Record<string, unknown>, Output = unknown> {
    name: string
    description: string
    parameters: Parameters
    /** `render` turns what `execute` returns into what the model reads. */
    output: { schema: Output; render(args: Args, value: Value): ContentBlock[]; presentationMeta?(args: Args, value: Value): unknown }
    execute(args: Args, exec: ToolExecution): Awaitable<Value>
    /** Whether the call changes nothing, and so can run beside others. */
    isConcurrencySafe?(args: Args): boolean
    /** How the user sees the call and its result. The model sees neither. */
    presentCall?(args: Args): ToolCallView | undefined
    presentResult?(args: Args, result: ToolResult): ToolResultView | undefined
    timeoutMs?: number
  }

  export interface Tools {
    /** The arguments of a plain definition are not checked. Those of one from `defineTool` are. */
    register(tool: ToolDefinition, options?: { when?(context: { agent: Agent }): Awaitable<boolean> }): Dispose
    get(name: string, agent?: Agent): ToolDefinition | undefined
    schemas(agent?: Agent): ToolSchema[]
    /** Hides inherited tools. Restrictions intersect. */
    restrict(filter: { allow?: string[]; deny?: string[] }): Dispose
    /** Returning a reason denies the call, and no listener can overrule that. */
    guard(objection: (exec: ToolExecution) => string | undefined): Dispose
    execute(call: { agent: Agent; name: string; arguments: unknown; callId?: string; signal?: Signal }): Promise<ToolResult>
  }

  export type Verdict = { kind: 'allow' } | { kind: 'deny'; reason: string } | { kind: 'ask'; reason?: string }
  export type Review = ({ kind: 'accept'; content?: ContentBlock[] } | { kind: 'block'; feedback: ContentBlock[] }) & {
    additionalContexts?: NewMessage[]
  }

  export interface ToolEvents {
    'tools/pre-execute'(exec: ToolExecution, next: Next<Verdict>): Awaitable<Verdict>
    'tools/execute'(exec: ToolExecution, next: Next<ToolResult>): Awaitable<ToolResult>
    'tools/post-execute'(exec: ToolExecution, result: ToolResult, next: Next<Review>): Awaitable<Review>
    'tools/result'(exec: ToolExecution, result: ToolResult): void
  }

  export type ValueSchemaSpec = { description?: string; title?: string; default?: unknown; examples?: unknown } & (
    | { type: keyof Scalars; enum?: readonly unknown[]; const?: unknown }
    | { type: 'array'; items?: ValueSchemaSpec }
    | { type: 'object'; properties?: ParameterSchemaSpec; additionalProperties?: boolean }
    | { type: 'json' }
    | { oneOf: readonly ValueSchemaSpec[] }
  )
  export type ParameterSchemaSpec = { readonly [name: string]: ValueSchemaSpec & { required?: boolean } }

  type Scalars = { string: string; number: number; integer: number; boolean: boolean; null: null }
  export type InferValue<S> =
    S extends { const: infer Only } ? Only
    : S extends { enum: readonly (infer Choice)[] } ? Choice
    : S extends { type: infer Name extends keyof Scalars } ? Scalars[Name]
    : S extends { items: infer Item } ? InferValue<Item>[]
    : S extends { properties: infer Fields } ? InferArgs<Fields>
    : any
  export type InferArgs<S> = { -readonly [K in keyof S]?: InferValue<S[K]> } & {
    -readonly [K in keyof S as S[K] extends { required: true } ? K : never]: InferValue<S[K]>
  }

  /** Checks arguments against `parameters` and results against `output.schema`. */
  export function defineTool<const P extends ParameterSchemaSpec, const O extends ValueSchemaSpec>(
    tool: ToolDefinition<InferArgs<NoInfer<P>>, InferValue<NoInfer<O>>, P, O>,
  ): ToolDefinition

  export function parameterSchemaSpecToJsonSchema(spec: ParameterSchemaSpec): Record<string, unknown>
  export function valueSchemaSpecToJsonSchema(spec: ValueSchemaSpec): Record<string, unknown>
  /** The validation errors for `args`. Empty if they are valid. */
  export function validateArgs(spec: ParameterSchemaSpec, args: unknown): string[]

  export class ToolArgsError extends HarnessError {
    constructor(violations: string[])
  }
  export class ToolNotFoundError extends HarnessError {
    constructor(tool: string, hint?: string)
  }
}
