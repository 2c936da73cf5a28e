declare module '@deepseek-ai/dsh-subprocess' {
  import type { Signal } from '@deepseek-ai/dsh-llm'

  /** With `maxBytes`, the end of the output is kept. With `spill`, a longer one is also saved whole. */
  export type SubprocessOutputMode = 'pipe' | 'inherit' | { maxBytes: number; spill?: { maxBytes: number } }

  export interface SubprocessSpawnSpec {
    argv: readonly string[]
    cwd: string
    stdio: { stdin: 'ignore' | 'pipe' | { data: string }; stdout: SubprocessOutputMode; stderr: SubprocessOutputMode }
    /** Between SIGTERM and SIGKILL. */
    graceMs: number
    signal?: Signal
    /** Added to the environment; `undefined` removes a variable. */
    env?: Record<string, string | undefined>
  }

  export interface SubprocessOutcome {
    exitCode: number | null
    signal: string | null
  }

  export interface SubprocessOutputReader {
    readFrom(byte: number): { text: string; nextOffset: number; lossy: boolean; spillPath?: string }
  }

  export interface SubprocessHandle {
    readonly pid: number
    /** Node's streams, where `stdio` says `pipe`. */
    readonly stdin: any
    readonly stdout: any
    readonly stderr: any
    readonly collected: { stdout?: SubprocessOutputReader; stderr?: SubprocessOutputReader }
    /** Rejects if the program could not start. */
    readonly done: Promise<SubprocessOutcome>
    terminate(): void
    waitForExit(signal?: Signal): Promise<boolean>
  }

  export interface SubprocessRuntime {
    resolveExecutable(command: string, env?: Record<string, string>, signal?: Signal): Promise<string>
    spawn(spec: SubprocessSpawnSpec): SubprocessHandle
  }

  export class SubprocessExecutableNotFoundError extends Error {}
  export function scrubbedParentEnv(): Record<string, string>
}

declare module '@deepseek-ai/dsh-shell' {
  import { type Context, type Dispose, Service } from '@deepseek-ai/cordis'
  import type { Signal } from '@deepseek-ai/dsh-llm'
  import type { SandboxExecutionPolicy, SandboxMode } from '@deepseek-ai/dsh-sandbox'
  import type { SubprocessOutcome, SubprocessOutputReader } from '@deepseek-ai/dsh-subprocess'
  import type { ToolExecution } from '@deepseek-ai/dsh-tools'

  export interface ShellExecRequest {
    command: string
    workdir?: string
    timeoutMs?: number
    /** `none` lets it run past the timeout. */
    onExpiry?: 'kill' | 'none'
    stdoutMaxBytes?: number
    signal?: Signal
    stdin?: string
    env?: Record<string, string>
    dshEnv?: Record<string, string>
    sandboxPolicy?: SandboxExecutionPolicy
  }

  export type ShellExecSpec = ShellExecRequest & { workdir: string; timeoutMs: number; stdoutMaxBytes: number }
  export type CollectedOutput = { text: string; truncated: boolean; spillPath?: string }

  export interface ShellRunResult extends SubprocessOutcome {
    timedOut: boolean
    aborted: boolean
    timeoutMs: number
    stdout: CollectedOutput
    stderr: CollectedOutput
    sandbox?: { mode: SandboxMode; denied: boolean }
  }

  export interface ShellProcess extends SubprocessOutcome {
    status: 'running' | 'completed' | 'killed'
    readonly done: Promise<void>
    readonly observed: { stdout: SubprocessOutputReader; stderr: SubprocessOutputReader }
    /** The output since the last call. */
    readOutput(): { delta: string; lossy: boolean }
    kill(): boolean
    result(): Promise<ShellRunResult>
  }

  /** Extend it to provide `shell`. */
  export abstract class ShellExecutor extends Service {
    constructor(ctx: Context)
    get sandboxMode(): SandboxMode | undefined
    /** Fills in the defaults. */
    resolve(request: ShellExecRequest): ShellExecSpec
    execute(spec: ShellExecSpec): Promise<ShellProcess>
    run(spec: ShellExecSpec): Promise<ShellRunResult>
    /** No timeout applies. */
    start(spec: ShellExecSpec): ShellProcess
  }

  export interface ShellEnv {
    register(contributor: {
      name: string
      variables: Record<`DSH_${string}`, { description: string }>
      resolve(exec: ToolExecution): Record<string, string>
    }): Dispose
    collect(exec: ToolExecution): Readonly<Record<string, string>>
    list(): { contributor: string; description: string; key: string }[]
  }

  export function parseExitStatus(text: string): { body: string } & ({ exitCode: number } | { signal: string })
}

declare module '@deepseek-ai/dsh-timeout' {
  import type { Signal } from '@deepseek-ai/dsh-llm'

  export class TimeoutReason extends Error {
    readonly code: string
    readonly timeoutMs: number
  }

  export const MAX_TIMER_DELAY_MS: number
  export function clampTimeout(requested: number | undefined, usual: number, most: number, name?: string): number
  export function deadline(upstream: Signal | undefined, ms: number, code: string): { signal: Signal }
  export function idleWatchdog(
    upstream: Signal | undefined, ms: number, code: string,
  ): { signal: Signal; next<T>(iterator: AsyncIterator<T>): Promise<IteratorResult<T>>; pulse(): void }
  export function timeoutOf(signal: { reason?: unknown }, code?: string): TimeoutReason | undefined
}
