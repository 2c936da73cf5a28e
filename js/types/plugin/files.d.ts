declare module '@deepseek-ai/dsh-fs' {
  import { type Context, Service } from '@deepseek-ai/cordis'
  import type { Awaitable } from '@deepseek-ai/dsh-agent'
  import { HarnessError, type Signal } from '@deepseek-ai/dsh-llm'
  import type { SandboxExecutionPolicy, SandboxMode } from '@deepseek-ai/dsh-sandbox'
  import type { ToolExecution } from '@deepseek-ai/dsh-tools'

  /** A path as `resolve` returns it. */
  export interface FsTarget {
    targetKey: string
    displayPath: string
  }

  export interface FsInfo<Type = 'file' | 'directory' | 'other'> {
    /** Changes whenever the file does. */
    version: string
    type: Type
    size?: number
  }

  export type FsDirEntry = Partial<FsInfo> & { name: string; type: FsInfo['type']; target: FsTarget }
  export type FsWriteIntent = { kind: 'createIfAbsent' } | { kind: 'replaceIfVersion'; version: string }
  export type FsObservation = { kind: 'present'; version: string } | { kind: 'absent' }

  export interface FsEditRequest {
    oldString: string
    newString: string
    replaceAll?: boolean
  }

  /** Extend it to provide `fs`. */
  export abstract class FileSystem extends Service {
    constructor(ctx: Context)
    get sandboxMode(): SandboxMode | undefined
    resolve(path: string, options?: { cwd?: string; signal?: Signal }): Promise<FsTarget>
    /** The path to pass to a command for this target. */
    processPath(target: FsTarget): string
    processPathFromHostPath(path: string): string | undefined
    fileUrl(target: FsTarget): string
    contains(parent: FsTarget, child: FsTarget): boolean
    stat(target: FsTarget, signal?: Signal): Promise<FsInfo | undefined>
    lstat(path: string, options?: { cwd?: string }, signal?: Signal): Promise<FsInfo<FsInfo['type'] | 'symlink'> | undefined>
    listDir(target: FsTarget, signal?: Signal): Promise<FsDirEntry[]>
    readText(target: FsTarget, signal?: Signal): Promise<string>
    streamText(target: FsTarget, signal?: Signal): Promise<AsyncIterable<string>>
    readBytes(target: FsTarget, signal: Signal | undefined, maxBytes: number): Promise<Uint8Array>
    readByteRange(target: FsTarget, range: { offset: number; length: number }, signal?: Signal): Promise<Uint8Array>
    writeText(
      target: FsTarget, content: string, expected?: FsWriteIntent, signal?: Signal, policy?: SandboxExecutionPolicy,
    ): Promise<{ operation: 'create' | 'update'; version: string; before: string | null; after: string }>
    editText(
      target: FsTarget, edit: FsEditRequest, expected?: { version: string }, signal?: Signal, policy?: SandboxExecutionPolicy,
    ): Promise<{ version: string; before: string; after: string }>
  }

  type Intent<T> = (target: FsTarget, actor: ToolExecution | undefined, next: () => Awaitable<T | undefined>) => Awaitable<T | undefined>

  export interface FsEvents {
    'fs/write-intent': Intent<FsWriteIntent>
    'fs/edit-intent': Intent<{ version: string }>
    'fs/observed'(target: FsTarget, observation: FsObservation, actor: ToolExecution | undefined): void
  }

  export class FsError extends HarnessError {}
  export function FsTargetKey(key: string): string
  export function FsVersion(version: string): string
}

declare module '@deepseek-ai/dsh-sandbox' {
  import { HarnessError, type Signal } from '@deepseek-ai/dsh-llm'

  export type SandboxMode = 'read-only' | 'workspace-write' | 'danger-full-access'

  export interface SandboxExecutionPolicy {
    mode: SandboxMode
    workspaceRoot: string
    sessionId?: string
  }

  export interface SandboxProvider {
    /** A command line that runs `argv` under the policy. */
    confine(argv: readonly string[], policy?: SandboxExecutionPolicy): { argv: string[]; enforcement: 'full' | 'partial'; denialSignatures: string[] }
  }

  export class SandboxUnavailableError extends HarnessError {}
  export const ESCALATION_TARGETS: readonly SandboxMode[]
  export const WIDER_MODES: Record<string, readonly SandboxMode[]>
  export function sandboxDenialMarker(mode: SandboxMode): string
  export function escalationHintMarker(subject: string): string
  export function validateEscalationArgs(mode: string | undefined, justification: string | undefined): void
  /** Asks the user for a wider mode for one call. Throws unless the user approves. */
  export function approveEscalation(
    request: { requestedMode: string; effectiveMode: SandboxMode; justification: string; subject: string },
    approval: { approver: unknown; agent: unknown; callId: string; toolName: string; signal?: Signal },
  ): Promise<SandboxMode>
  export function canonicalPath(path: string): string
  export function writableRoots(policy: SandboxExecutionPolicy): string[]
}

declare module '@deepseek-ai/dsh-sandbox-policy' {
  import type { SandboxExecutionPolicy, SandboxMode } from '@deepseek-ai/dsh-sandbox'
  import type { Session, SessionEvent } from '@deepseek-ai/dsh-session'

  export interface SandboxPolicyService {
    readonly defaultMode: SandboxMode
    readonly workspaceRoot: string
    resolve(request?: { session?: Session; mode?: SandboxMode }): SandboxExecutionPolicy
    overrideOf(session: Session): SandboxMode | undefined
  }

  export const SANDBOX_MODES: readonly SandboxMode[]
  export function effectiveSandboxMode(events: readonly SessionEvent[]): SandboxMode | undefined
  export function setSandboxMode(session: Session, mode: SandboxMode): void
}
