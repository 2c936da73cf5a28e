// The services of the browser app: routes, calls from a browser, and workspaces.
declare module '@deepseek-ai/cordis' {
  interface Context {
    webServer: import('@deepseek-ai/dsh-host-webserver').WebServer
    webRuntime: { lanAddresses: string[]; trustedHosts: string[] }
    connection: import('@deepseek-ai/dsh-client-connection').HostConnectionHandle
    workspaceRegistry: import('@deepseek-ai/dsh-workspace').WorkspaceRegistry
  }
}

// Types only.
declare module '@deepseek-ai/dsh-host-webserver' {
  import type { Dispose } from '@deepseek-ai/cordis'

  /** Takes the request and the response of `node:http`. */
  export type Handler = (req: any, res: any) => unknown
  export type WebRoute = { kind: 'exact' | 'prefix'; path: string; handler: Handler }
  export type WebUpgradeRoute = { path: string; handler(req: any, socket: any, head: Uint8Array): unknown }

  export interface WebServer {
    readonly host: '127.0.0.1'
    /** 0 where routes are not served. */
    readonly port: number
    register(route: WebRoute): Dispose
    registerUpgrade(route: WebUpgradeRoute): Dispose
    registerFallback(handler: Handler): Dispose
    /** qdsh's own page is never changed. */
    tapIndex(transform: (html: string) => string): Dispose
    applyIndexTaps(html: string): string
  }
}

// Types only.
declare module '@deepseek-ai/dsh-client-connection' {
  import type { Awaitable } from '@deepseek-ai/dsh-agent'
  import type { Signal } from '@deepseek-ai/dsh-llm'

  export type RpcResult = { ok: true; value?: unknown } | { ok: false; error: { code: string; message: string; details?: object } }
  export type RpcHandler = (endpoint: string, payload: any, signal: Signal) => Awaitable<RpcResult>
  export type RpcOptions = { authority?: 'loopback' | 'trusted-host' }
  export type FetchRoute = { path: string; methods: string[]; requestBody?: 'buffered' | 'streaming'; fetch(request: Request): Awaitable<Response> }

  export interface HostConnectionHandle {
    rpc: {
      handle(channel: string, handler: RpcHandler, options?: RpcOptions): () => Promise<void>
      intercept(channel: '/api', matches: (endpoint: string) => boolean, handler: RpcHandler, options?: RpcOptions): () => Promise<void>
    }
    fetch: { register(route: FetchRoute): () => Promise<void> }
    requestRejection(request: { headers: object }): 401 | undefined
  }
}

declare module '@deepseek-ai/dsh-workspace' {
  export interface Workspace extends Readonly<Record<'id' | 'path' | 'title' | 'createdAt' | 'updatedAt', string>> {
    readonly sessionIds: string[]
    attachSession(id: string): Promise<void>
    status(): Promise<'ok' | 'missing-dir'>
  }

  export interface WorkspaceRegistry {
    readonly archivedSessionIds: string[]
    list(): Workspace[]
    get(id: string): Workspace | undefined
    resolveByPath(path: string): Promise<Workspace | undefined>
    create(path: string, title?: string): Promise<Workspace>
  }
}
