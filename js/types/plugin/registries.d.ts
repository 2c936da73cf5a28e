// Skills, commands and the web.
declare module '@deepseek-ai/cordis' {
  interface Context {
    skills: import('@deepseek-ai/dsh-skill').Skills
    commands: import('@deepseek-ai/dsh-commands').Commands
    web: import('@deepseek-ai/dsh-web').Web
  }
}

declare module '@deepseek-ai/dsh-skill' {
  import type { Dispose } from '@deepseek-ai/cordis'
  import type { Agent, Awaitable } from '@deepseek-ai/dsh-agent'
  import type { Signal } from '@deepseek-ai/dsh-llm'

  export interface Skill {
    /** Lower-case letters and digits, joined by hyphens. */
    name: string
    description: string
    invocation?: { modelInvocable: boolean; userInvocable: boolean }
    source?: string
    provider?: string
    path?: string
    /** The base for relative paths in its instructions. */
    resourceBase?: { kind: 'directory'; path: string } | { kind: 'url'; url: string } | { kind: 'opaque'; description: string }
  }

  export type SkillDefinition = Skill & { content: string }
  /** Among skills with the same name, the lowest rank wins. `locator` is passed to `get` unchanged. */
  export type SkillCandidate = Skill & { rank: number; locator?: unknown }
  export type Lookup = { cwd?: string; signal?: Signal }

  export interface SkillProvider {
    name: string
    list(lookup: Lookup): Awaitable<SkillCandidate[] | { candidates: SkillCandidate[]; complete: boolean }>
    get(candidate: SkillCandidate, lookup: Lookup): Awaitable<SkillDefinition | undefined>
  }

  export interface Skills {
    register(skill: SkillDefinition): Dispose
    /** After `invalidate`, the provider's `list` is called again before the next step. */
    registerProvider(create: (control: { signal: Signal; invalidate(): void }) => SkillProvider): Dispose
    list(lookup?: Lookup & { scope?: Agent }): Promise<Skill[]>
    snapshot(lookup?: Lookup & { scope?: Agent }): Promise<{ skills: Skill[]; complete: boolean }>
    get(name: string, lookup?: Lookup & { scope?: Agent }): Promise<SkillDefinition | undefined>
  }
}

declare module '@deepseek-ai/dsh-commands' {
  import type { Dispose } from '@deepseek-ai/cordis'
  import type { Agent, Awaitable } from '@deepseek-ai/dsh-agent'
  import type { Signal } from '@deepseek-ai/dsh-llm'

  export type CommandResult = { kind: 'success'; text?: string } | { kind: 'error'; text: string }
  export type CommandDescriptor = { name: string; description: string; input?: { hint: string } }

  export interface CommandDefinition extends CommandDescriptor {
    /** `false` keeps the input out of the log. */
    recordInput?: boolean
    /** `rawInput` starts with the space after the name. */
    handler(invocation: { commandId: string; agent: Agent; rawInput: string; signal: Signal }): Awaitable<CommandResult>
  }

  export interface Commands {
    register(command: CommandDefinition): Dispose
    list(agent: Agent): CommandDescriptor[]
    find(agent: Agent, name: string): CommandDefinition | undefined
    /** Returns `undefined` if the line names no command. */
    execute(agent: Agent, line: string, attachments?: [], signal?: Signal): Promise<{ commandId: string; result: CommandResult } | undefined>
  }
}

declare module '@deepseek-ai/dsh-web' {
  import type { Dispose } from '@deepseek-ai/cordis'
  import type { Signal } from '@deepseek-ai/dsh-llm'

  export type Source = { url: string; title?: string; snippet?: string; publishedAt?: string }
  export type Search = (request: { query: string; maxResults?: number }, signal?: Signal) => Promise<{ content?: string; sources: Source[]; truncated?: boolean }>
  export type Page = { url: string; statusCode: number; body: { kind: 'html' | 'text'; content: string }; truncated?: boolean }
  export type Fetch = (request: { url: string }, signal?: Signal) => Promise<Page>

  export interface Web {
    search: Search
    fetch: Fetch
    /** The `web` row chooses among providers by id. */
    registerSearchProvider(provider: { id: string; available?(): boolean; search: Search }): Dispose
    registerFetchProvider(provider: { id: string; available?(): boolean; fetch: Fetch }): Dispose
  }
}
