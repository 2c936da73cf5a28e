/** The functions of `src/plugin/node/net`. A protocol error is thrown as an `Error` with a `code`. */
declare module 'qdsh:native' {
  export type Endpoint = { address: string; port: number }
  /** `openSocket` takes the id. Only TCP has addresses. */
  export type Offered = { id: number; local?: Endpoint | null; remote?: Endpoint | null }

  export type SocketHandle = {
    reader: TaskHandle
    writer: TaskHandle
    /** Sends what it can without waiting, and returns the count. */
    tryWrite(bytes: Uint8Array): number
    shutdown(): void
    setNoDelay(on: boolean): void
    setKeepAlive(on: boolean, seconds: number): void
    resetOnClose(): void
  }

  /** A request has `method` and `url`, and a response the next three. `headers` has names and values in turn. */
  export type HttpHead = { method: string; url: string; status: number; reason: string; untilClose?: boolean; minor: number; headers: string[] }
  export type HttpParser = {
    push(bytes: Uint8Array): void
    /** A head, a part of its body, or its end. `bodiless` says that the response answers HEAD or CONNECT. */
    next(bodiless: boolean): HttpHead | Uint8Array | { trailers: string[] } | undefined
    buffered(): number
    takeRest(): Uint8Array
  }

  export type TlsSession = {
    receive(bytes: Uint8Array): [plain: Uint8Array, closed: boolean]
    send(bytes: Uint8Array): void
    close(): void
    takeOutput(): Uint8Array
    /** `undefined` during the handshake. */
    agreed(): { authorized: boolean; authorizationError: string | null; alpnProtocol: string | null; version: string } | undefined
  }

  export type WebSocketFrames = {
    push(bytes: Uint8Array): void
    next(): [kind: 'text' | 'binary' | 'close', payload: Uint8Array, code: number] | undefined
    send(bytes: Uint8Array, isText: boolean): void
    close(code: number | undefined, reason: string): void
    takeOutput(): Uint8Array
  }

  export interface Native {
    /** IPv4 has the bits of its IPv6-mapped form. */
    parseIp(text: string): [family: 4 | 6, shortest: string, bitsInHex: string] | undefined
    /** The task answers with a list of addresses. */
    lookup(host: string): TaskHandle
    /** The task answers with an `Offered`, which lasts until it is closed. */
    connect(target: { path: string } | { remote: Endpoint; local?: Endpoint }): TaskHandle
    /** The task answers each request with an `Offered`, which lasts until the next. */
    listen(place: { path: string } | { local: Endpoint; backlog: number; ipv6Only: boolean }): [Endpoint | null, TaskHandle, free: () => void]
    openSocket(id: number): SocketHandle
    httpParser(readsResponses: boolean, maxHeadBytes: number): HttpParser
    statusReason(status: number): string | undefined
    tlsSession(options: object): TlsSession
    webSocketFrames(): WebSocketFrames
  }
}
