// The globals of a workflow script. Apart from these it has only JavaScript's built-ins: no imports, timers or console.
// A script is the body of an async function, and what it returns is the result of the run.

/** A string, which bash or on Windows PowerShell runs, or a list of arguments, which are passed as they are. */
type Command = string | readonly string[]

interface CommandResult {
  /** `null` if a signal ended it. */
  exitCode: number | null
  stdout: string
  stderr: string
  timedOut: boolean
  /** The signal that ended it, if one did. */
  signal: number | string | null
  /** Some of the output was cut. */
  truncated: boolean
}

type CommandOptions = Pick<AgentOptions, 'label' | 'phase' | 'isolation' | 'writes' | 'timeoutMs'>

interface AgentOptions {
  /** Names the child in progress lines and in the list of failures, and is the subject of its commit. */
  label?: string
  /** Counts the child under this phase instead of the current one. */
  phase?: string
  /** A JSON Schema. The child's answer is then a value that satisfies it. */
  schema?: object
  provider?: string
  model?: string
  /** The reasoning effort, such as `low` or `high`. */
  effort?: string
  /** The id of a preset, or the name of an agent in `.claude/agents/`, or `plugin:name` for one of the script's plugin. */
  agentType?: string
  /** The child works in a git worktree of its own, and its changes go on a branch of their own, which does not land. */
  isolation?: 'worktree'
  /** Must pass once the child has answered. If it fails, the child gets the output and goes on. */
  check?: Command
  /** How often the child may answer before it fails for good; 3 by default. */
  tries?: number
  /** The files, folders or globs that the child may change. `[]` is none. */
  writes?: readonly string[]
  /** The child fails past this many requests. */
  maxSteps?: number
  /** The child fails past this much time at work. A command is stopped, and answers with `timedOut`. */
  timeoutMs?: number
}

/** Runs a child agent. Resolves to its answer, or to `null` if it failed. Misuse ends the run. */
declare function agent<T = any>(prompt: string, options: AgentOptions & { schema: object }): Promise<T | null>
declare function agent(prompt: string, options?: AgentOptions): Promise<string | null>
/** Runs a command with no model. A non-zero exit is an answer; `null` means that it was denied or its change was refused. */
declare function agent(command: { run: Command }, options?: CommandOptions): Promise<CommandResult | null>

/** Calls the functions at once and waits for them all. One that throws gives `null`. */
declare function parallel<T>(tasks: ReadonlyArray<() => T>): Promise<Array<Awaited<T> | null>>

/**
 * Takes each item through the stages, without waiting for the other items. The first stage's `previous`
 * is the item. A stage that throws makes its item `null`; a `null` that is returned goes on to the next stage.
 */
declare function pipeline<Item>(
  items: readonly Item[],
  ...stages: Array<(previous: any, item: Item, index: number) => unknown>
): Promise<any[]>

/** Counts the children that start from now on under this title. */
declare function phase(title: string): void

/** Shows a line of progress. */
declare function log(message: string): void

/** The input of the run: `--args`, with the chosen files as `args.files`, and the base commit of `--since` as `args.since`. */
declare const args: any
