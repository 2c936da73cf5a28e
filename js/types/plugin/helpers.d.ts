// The helpers that plugins import most. `js/packages/` has the rest, with their types in JSDoc.

declare module '@deepseek-ai/dsh-home-paths' {
  export function dshHomePath(...segments: string[]): string
  export function dshCachePath(...segments: string[]): string
  export function resolveDshHome(configured?: string, env?: Record<string, string | undefined>): string
  export function resolveAgentsHome(configured?: string, env?: Record<string, string | undefined>): string
  export function expandHomePath(path: string): string
}

declare module '@deepseek-ai/dsh-atomic-write' {
  import type { Signal } from '@deepseek-ai/dsh-llm'

  export function writeFileAtomic(file: string, content: string | Uint8Array, options?: { mode?: number; dirMode?: number }): Promise<void>
  export function withFileLock<T>(file: string, operation: () => T, options?: { waitMs?: number; signal?: Signal }): Promise<Awaited<T>>
}

declare module '@deepseek-ai/dsh-util-values' {
  export function deepFreeze<T>(value: T): T
  export function deepEqualJson(one: unknown, other: unknown): boolean
  export function isJsonValue(value: unknown): boolean
  /** A copy, or `undefined` if JSON would lose a part of the value. */
  export function snapshotJsonValue<T>(value: T): T | undefined
}

declare module '@deepseek-ai/dsh-typert-protocol' {
  import { type Context, Service } from '@deepseek-ai/cordis'

  type Decorator = (method: unknown, context: ClassMethodDecoratorContext) => void

  export class TypertRemoteService extends Service {
    constructor(ctx: Context, serviceKey: string, options?: { namespace?: string })
  }
  export const Remote: Decorator & ((name: string) => Decorator)
  export function RemoteScope(key: string, name?: string): Decorator
  export class RemoteError extends Error {
    constructor(code: string, message: string, details?: unknown)
    readonly code: string
    readonly details: unknown
  }
}

declare module '@deepseek-ai/dsh-session' {
  export function SessionId(id: string): string
  export const KNOWN_SESSION_EVENT_TYPES: Set<string>
  export function foldRequestHeader(events: readonly SessionEvent[]): Partial<RequestHeader> | undefined
  /** `nodes` has the `seq` of each event that the model sees. */
  export function foldSurface(events: readonly SessionEvent[]): { nodes: number[] }
}

declare module '@deepseek-ai/dsh-agent' {
  import type { Context as AgentContext } from '@deepseek-ai/cordis'

  /** Sends the agent's requests to `selection.current`, from its next step. Returns a function that undoes it. */
  export function installModelSelection(
    agentCtx: AgentContext,
    selection: { current?: { provider: string; model: string; reasoningEffort?: string } },
  ): () => void
}

declare module '@deepseek-ai/dsh-subagent' {
  import type { SessionEvent as ChildEvent } from '@deepseek-ai/dsh-session'

  export interface SubagentDescriptor {
    version: number
    mode: 'one-shot' | 'continuable'
    provider: string
    label?: string
    agentProvider?: string
    agentModel?: string
  }

  export function snapshotSubagentDescriptor(child: Omit<SubagentDescriptor, 'version'>): SubagentDescriptor
  export function foldSubagentDescriptor(events: readonly ChildEvent[]): SubagentDescriptor | undefined
}
