// Plugins' own records, and stored sessions.
declare module '@deepseek-ai/cordis' {
  import type { Domain, DomainSpec } from '@deepseek-ai/dsh-storage-domain'

  type StoredHeader = import('@deepseek-ai/dsh-session').Session['header']
  type StoredSession = { meta: StoredHeader; events: readonly import('@deepseek-ai/dsh-session').SessionEvent[] }

  interface Context {
    storageDomain: { open<Spec extends DomainSpec>(spec: Spec): Promise<Domain<Spec>> }
    sessionPersistence: {
      list(): Promise<StoredHeader[]>
      inspect(id: string): Promise<StoredSession>
      readFrom(id: string, seq: number): Promise<StoredSession>
    }
    sessionTitle: {
      get(session: import('@deepseek-ai/dsh-session').Session): { title: string } | undefined
      rename(session: import('@deepseek-ai/dsh-session').Session, title: string): { title: string }
    }
  }
}

declare module '@deepseek-ai/dsh-storage-domain' {
  /** Such as a schema of zod. */
  export type Parser<T> = { parse(value: unknown): T }

  export interface DomainSpec {
    name: string
    version: number
    tables: Record<string, { valueSchema: Parser<unknown> }>
    global?: { schema: Parser<unknown>; initial: unknown }
  }

  export interface KvTable<T> {
    readonly size: number
    get(key: string): T | undefined
    entries(): IterableIterator<[string, T]>
    keys(): IterableIterator<string>
    put(key: string, value: T): Promise<void>
    delete(key: string): Promise<boolean>
    /** `change` runs again if another process writes first. */
    update(key: string, change: (current: T) => T): Promise<T>
  }

  export interface Domain<Spec extends DomainSpec> {
    readonly global: Spec['global'] extends { schema: Parser<infer T> } ? { get(): T; set(value: T): Promise<void> } : never
    table<Name extends keyof Spec['tables']>(name: Name): KvTable<ReturnType<Spec['tables'][Name]['valueSchema']['parse']>>
    close(): Promise<void>
  }

  export function defineDomain<Spec extends DomainSpec>(spec: Spec): Spec
  export function domainTable<T>(schema: Parser<T>): { valueSchema: Parser<T> }
}
