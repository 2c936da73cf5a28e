declare module '@deepseek-ai/cordis' {
  import type { Agent, AgentEvents, Agents, SystemPrompt } from '@deepseek-ai/dsh-agent'
  import type { FileSystem, FsEvents } from '@deepseek-ai/dsh-fs'
  import type { CallConfig, LlmService } from '@deepseek-ai/dsh-llm'
  import type { SandboxProvider } from '@deepseek-ai/dsh-sandbox'
  import type { SandboxPolicyService } from '@deepseek-ai/dsh-sandbox-policy'
  import type { Session, SessionEvent, SessionProjections } from '@deepseek-ai/dsh-session'
  import type { ShellEnv, ShellExecutor } from '@deepseek-ai/dsh-shell'
  import type { SubprocessRuntime } from '@deepseek-ai/dsh-subprocess'
  import type { ToolEvents, Tools } from '@deepseek-ai/dsh-tools'

  /** Undoes a registration early. Unloading the plugin undoes it anyway. */
  export type Dispose = () => void

  /** Add events of your own by declaration merging. */
  export interface Events extends AgentEvents, FsEvents, ToolEvents {
    'session/event'(session: Session, event: SessionEvent): void
  }

  export type Plugin<Config = any> =
    | ((ctx: Context, config: Config) => unknown)
    | (new (ctx: Context, config: Config) => unknown)
    | { name?: string; inject?: string[]; Config?: unknown; apply(ctx: Context, config: Config): unknown }

  /** A mounted plugin. Await it to know that it has started. */
  export interface Fiber extends PromiseLike<unknown> {
    dispose(): Promise<void>
    restart(): Promise<void>
    /** Restarts it with another config. */
    update(config: unknown): Promise<void>
  }

  /** A row of the profile. */
  export interface Entry {
    id: string
    options: { id: string; name: string; config?: any; disabled?: unknown }
    disabled: boolean
    fiber?: Fiber
    /** Rejects for a built-in row. */
    update(options: { config?: unknown; disabled?: boolean | null }): Promise<void>
  }

  export interface Loader {
    entries(): Iterable<Entry>
    resolve(id: string): Entry
    create(options: { id?: string; name: string; config?: unknown; disabled?: boolean; inject?: string[] }): Promise<string>
    update(id: string, options: Parameters<Entry['update']>[0]): Promise<void>
    remove(id: string): Promise<void>
    import(name: string): Promise<any>
    unwrapExports(module: unknown): any
  }

  export type Logger = Record<'error' | 'warn' | 'info' | 'debug', (...values: unknown[]) => void>

  /** Reading a service that the plugin does not `inject` throws. Add your own by declaration merging. */
  export interface Context {
    tools: Tools
    systemPrompt: SystemPrompt
    llm: LlmService
    agentDefaultModel: { currentSelection(): CallConfig }
    agents: Agents
    sessionProjections: SessionProjections
    sessions: { get(id: string): Session | undefined }
    agentPresets: { composedPreset(ctx: Context): string | undefined }
    timer: { timeout(callback: () => void, ms: number): Dispose; timeout(ms: number): Promise<void> }
    fs: FileSystem
    shell: ShellExecutor
    shellEnv: ShellEnv
    subprocess: SubprocessRuntime
    sandbox: SandboxProvider
    sandboxPolicy: SandboxPolicyService
    workingDirectory: { get(session: Session): string; ensure(agent: Agent): Promise<string>; set(agent: Agent, path: string): Promise<string> }
    spillStore: { saveText(text: { content: string }): Promise<{ locator: string; bytes: number; retrievalHint: string }> }
    loader: Loader
    logger: Logger & ((name: string) => Logger)

    on<K extends keyof Events>(name: K, listener: Events[K], options?: { prepend?: boolean }): Dispose
    once<K extends keyof Events>(name: K, listener: Events[K], options?: { prepend?: boolean }): Dispose
    /** Calls every listener and waits for none. */
    emit<K extends keyof Events>(name: K, ...args: Parameters<Events[K]>): void
    /** Calls every listener at once and waits for them all. */
    parallel<K extends keyof Events>(name: K, ...args: Parameters<Events[K]>): Promise<void>
    /** Calls listeners until one returns something other than `undefined`, `null` or `false`. */
    bail<K extends keyof Events>(name: K, ...args: Parameters<Events[K]>): ReturnType<Events[K]>
    /** Like `bail`, awaiting each. */
    serial<K extends keyof Events>(name: K, ...args: Parameters<Events[K]>): Promise<Awaited<ReturnType<Events[K]>>>
    /** Each listener wraps the next. The last argument is the innermost `next`. */
    waterfall<K extends keyof Events>(name: K, ...args: Parameters<Events[K]>): ReturnType<Events[K]>

    /** A service, injected or not, or `undefined` if there is none. */
    get<K extends keyof Context>(name: K): Context[K] | undefined
    get(name: string): any
    provide(name: string, service: unknown): Dispose
    /** Runs `start` while all the services exist, and again whenever they become available again. */
    inject(services: string[], start: (ctx: Context) => unknown): Fiber
    plugin<Config>(plugin: Plugin<Config>, config?: Config): Fiber
    /** Runs `start` now. If it returns a function, that runs when the plugin unloads. */
    effect(start: () => void | (() => unknown), label?: string): Dispose
  }

  /** A plugin that provides itself as the service `name`. */
  export abstract class Service {
    constructor(ctx: Context, name: string)
    protected ctx: Context
    name: string
  }
}
