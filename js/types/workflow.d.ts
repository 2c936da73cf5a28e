// The globals of a workflow script. Apart from these it has only JavaScript's built-ins: no imports, timers or console.
// A script is the body of an async function, and what it returns is the result of the run.

interface AgentOptions {
  /** Names the child in progress lines and in the list of failures. */
  label?: string
  /** Counts the child under this phase instead of the current one. */
  phase?: string
  /** A JSON Schema. The child's answer is then a value that satisfies it. */
  schema?: object
  provider?: string
  model?: string
  /** The reasoning effort, such as `low` or `high`. */
  effort?: string
  /** The id of the child's preset. */
  agentType?: string
  /** The child works in a git worktree of its own, and its changes go on a branch. */
  isolation?: 'worktree'
}

/** Runs a child agent. Resolves to its answer, or to `null` if it failed. Misuse ends the run. */
declare function agent<T = any>(prompt: string, options: AgentOptions & { schema: object }): Promise<T | null>
declare function agent(prompt: string, options?: AgentOptions): Promise<string | null>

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

/** The input of the run: `--args`, with the matches of `--files` as `args.files`. */
declare const args: any
