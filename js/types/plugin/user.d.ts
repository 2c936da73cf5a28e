// The services that involve the user: approvals, questions, API keys and settings.
declare module '@deepseek-ai/cordis' {
  import type { ApprovalListener, ApprovalService } from '@deepseek-ai/dsh-user-approval'
  import type { QuestionListener, UserQuestions } from '@deepseek-ai/dsh-user-questions'

  interface Context {
    approval: ApprovalService
    userQuestions: UserQuestions
    credentials: import('@deepseek-ai/dsh-credentials').Credentials
    settings: import('@deepseek-ai/dsh-settings').Settings
  }

  interface Events {
    'approval/request': ApprovalListener
    'user-questions/request': QuestionListener
  }
}

declare module '@deepseek-ai/dsh-user-approval' {
  import type { Agent, Awaitable, Next } from '@deepseek-ai/dsh-agent'
  import type { Signal } from '@deepseek-ai/dsh-llm'

  export type Policy = 'ask' | 'never'
  /** Anything but `allowed-once` denies the request. */
  export type Outcome = 'allowed-once' | 'rejected' | 'cancelled' | 'unavailable'
  export type ApprovalRequest = { agent: Agent; toolName: string; callId?: string; reason?: string; signal?: Signal }
  export type ApprovalListener = (request: ApprovalRequest, next: Next<Outcome>) => Awaitable<Outcome>

  export interface ApprovalService {
    readonly config: { policy: Policy }
    request(request: ApprovalRequest): Promise<Outcome>
    overrideOf(session: Agent['session']): Policy | undefined
    setPolicy(agent: Agent, policy: Policy): void
  }
}

declare module '@deepseek-ai/dsh-user-questions' {
  import type { Dispose } from '@deepseek-ai/cordis'
  import type { Agent, Awaitable, Next } from '@deepseek-ai/dsh-agent'
  import type { Signal } from '@deepseek-ai/dsh-llm'

  export interface Question {
    id: string
    question: string
    header?: string
    /** Markdown to show with the question. */
    detail?: string
    options?: { label: string; description?: string }[]
    multiSelect?: boolean
    intent?: { kind: 'plan-review'; approve: string }
  }

  export type Asked = { questions: Question[]; agent: Agent; signal?: Signal }
  export type Answers = { answers: { id: string; selected: string[]; custom?: string }[] }
  export type QuestionListener = (asked: Asked, next: Next<Answers>) => Awaitable<Answers>

  export interface UserQuestions {
    /** Fails with the code `NO_PROVIDER` where nobody can be asked. */
    ask(asked: Asked): Promise<Answers>
    registerProvider(provider: { ask(asked: Asked): Awaitable<Answers> }): Dispose
  }
}

declare module '@deepseek-ai/dsh-credentials' {
  export type Source = 'env' | 'file' | 'project-env' | 'user-env'

  export interface Credentials {
    resolve(name: string): Promise<{ value: string; source: Source } | undefined>
    describe(name: string): Promise<{ configured: boolean; source?: Source; writable: boolean }>
    set(name: string, value: string): Promise<void>
    unset(name: string): Promise<void>
    readRecord(key: string): Promise<CredentialRecord | undefined>
    describeRecord(key: string): Promise<{ configured: boolean; kind?: CredentialRecord['kind']; writable: boolean }>
    listRecords(): Promise<{ key: string; kind: CredentialRecord['kind'] }[]>
    modifyRecord(key: string, change: (current?: CredentialRecord) => Promise<CredentialRecord | undefined>): Promise<CredentialRecord | undefined>
    deleteRecord(key: string): Promise<void>
  }

  export type CredentialRecord = { kind: 'grant'; payload: unknown } | { kind: 'api-key'; key?: string; env?: Record<string, string> }

  export function credentialRef(name: string): string
  export function isCredentialRefName(name: string): boolean
}

declare module '@deepseek-ai/dsh-settings' {
  import type { Context } from '@deepseek-ai/cordis'

  export interface SettingsScope<T> {
    get(): T
    watch(listener: (next: T, previous: T) => unknown): () => void
    update(patch: object): Promise<void>
    replace(section: object): Promise<void>
  }

  export type SettingsPathOp = { op: 'set'; path: string[]; value: unknown } | { op: 'unset'; path: string[] }

  /** A write fails with `SETTINGS_CONFLICT` if the namespace is no longer at `revision`. */
  export interface Settings {
    readonly documentPath: string
    /** The user's settings override `base`, which overrides the schema's defaults. */
    register<T>(namespace: string, schema: (value: any) => T, options?: { base?: Partial<T>; validate?(value: T): void }): SettingsScope<T>
    get(namespace: string): unknown
    describe(options?: { redactSecrets?: boolean }): { ns: string; value: unknown; revision: number; base?: unknown; user?: unknown }[]
    update(namespace: string, patch: object, revision?: number): Promise<void>
    replace(namespace: string, section: object, revision?: number): Promise<void>
    mutate(namespace: string, operations: SettingsPathOp[], revision?: number): Promise<void>
  }

  export function settingsNamespace(name: string): string
  export function installSettingsSection<T>(
    ctx: Context,
    namespace: string,
    schema: (value: any) => T,
    config: T,
    hooks: { setSource(read: () => T): void; onChange(): void; validate?(value: T): void },
  ): void
}
