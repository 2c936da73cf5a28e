declare module '@deepseek-ai/cordis' {
  interface Context {
    /** What followed the launcher's flags. Empty under a command such as `workflow`. */
    cmdlineArgs: { get(): readonly string[] }
    /** Unloads the plugins and exits. Only in a profile with none of qdsh's apps. */
    appExit(code: number): void
    /** Calls the listener once every row has started. Only where `appExit` is. */
    appReady: { onReady(listener: () => unknown): Dispose }
  }
}

declare module '@deepseek-ai/dsh-cmdline' {
  /** Parses `cmdlineArgs` with a commander `Command`, and runs its action. */
  export function parseCmdline(ctx: import('@deepseek-ai/cordis').Context, program: object): void
}
