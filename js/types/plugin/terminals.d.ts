declare module '@deepseek-ai/cordis' {
  interface Context {
    terminals: import('@deepseek-ai/dsh-terminal').TerminalSessionService
  }
}

declare module '@deepseek-ai/dsh-terminal' {
  import type { Dispose } from '@deepseek-ai/cordis'
  import type { Agent } from '@deepseek-ai/dsh-agent'
  import type { Signal } from '@deepseek-ai/dsh-llm'

  export type TerminalSignal = 'SIGINT' | 'SIGTERM' | 'SIGKILL' | 'SIGTSTP' | 'SIGHUP'
  export type TerminalSessionStatus = { kind: 'running' } | { kind: 'exited'; exitCode: number | null; signal: string | null }
  export type TerminalSpawnRequest = { type: string; name?: string; cwd?: string }
  export type TerminalSessionSnapshot = { sessionId: string; name?: string; type: string; pid?: number; status: TerminalSessionStatus }
  /** `submit` adds Enter. Aborting `signal` interrupts the foreground program. */
  export type TerminalSendRequest = { text: string; submit: boolean; signal?: Signal }
  /** Lines are counted back from the newest. */
  export type TerminalReadRequest = { offset?: number; count?: number }
  export type TerminalReadResult = { text: string; totalLines: number; lineBegin: number; lineEnd: number; truncated: boolean }
  export type TerminalSignalResult = { delivered: true; targetPgid: number }

  export interface TerminalSendResult {
    /** The output that `readOutput` has not taken. */
    viewport: string
    waitReason: 'stdin_read' | 'inferred_idle' | 'timeout' | 'session_exit'
    sessionStatus: TerminalSessionStatus
    truncated: boolean
  }

  export interface TerminalSendOperation {
    done: Promise<TerminalSendResult>
    readOutput(): { delta: string; truncated: boolean }
    /** Sends SIGINT. False once the send has returned. */
    cancel(): boolean
  }

  export interface TerminalBackendSession {
    /** What it printed as it started. */
    readonly motd: string
    readonly pid?: number
    startSend(request: TerminalSendRequest): TerminalSendOperation
    read(request: TerminalReadRequest): TerminalReadResult
    signal(signal: TerminalSignal): Promise<TerminalSignalResult>
    status(): TerminalSessionStatus
    close(reason: string): Promise<void>
  }

  export interface TerminalBackend {
    readonly type: string
    spawn(spec: TerminalSpawnRequest & { sessionId: string; owner: Agent; signal: Signal }): Promise<TerminalBackendSession>
  }

  export interface TerminalSessionService {
    registerBackend(backend: TerminalBackend): Dispose
    listBackends(): string[]
    spawn(owner: Agent, request: TerminalSpawnRequest, signal?: Signal): Promise<TerminalSessionSnapshot & { motd: string }>
    hasOwnerActivity(owner: Agent): boolean
    /** A terminal takes one send at a time. */
    startSend(owner: Agent, id: string, request: TerminalSendRequest): TerminalSendOperation
    read(owner: Agent, id: string, request?: TerminalReadRequest): TerminalReadResult
    signal(owner: Agent, id: string, signal: TerminalSignal): Promise<TerminalSignalResult>
    /** False if another call closed it meanwhile. */
    kill(owner: Agent, id: string, reason?: string): Promise<boolean>
    list(owner: Agent): TerminalSessionSnapshot[]
  }

  export class TerminalError extends Error {
    constructor(message: string, code: string)
    readonly code: string
  }

  export class TerminalBackendCleanupError extends AggregateError {
    constructor(spawnError: unknown, cleanupError: unknown)
  }

  export function TerminalSessionId(id: string): string
}
