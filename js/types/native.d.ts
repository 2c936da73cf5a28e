/** The functions of `src/plugin`. A failed system call throws an `Error` with `code` and `errno`. */
declare module 'qdsh:native' {
  type UrlParts = Record<
    'href' | 'origin' | 'protocol' | 'username' | 'password' | 'host' | 'hostname' | 'port' | 'pathname' | 'search' | 'hash',
    string
  >
  type StatFields = Record<string, number>
  type Ending = { pid: number; status: number | null; signal: string | null; failure: { code: string; errno: number } | null }

  /** See `js/host/task.js`. `ask` returns false if the work has ended. */
  export type TaskHandle = { ask(channel: number, bytes: Uint8Array): boolean; close(): void }
  export type Hasher = { update(data: Uint8Array): void; digest(): Uint8Array; copy(): Hasher }
  export type Evaluate = (source: string, filename: string, timeout: number | undefined) => any

  interface Program {
    write(fd: number, bytes: Uint8Array): void
    stdin(): TaskHandle
    /** The task answers once for each arrival. */
    signals(signal: number): TaskHandle
    resetSignal(signal: number): void
    isTerminal(fd: number): boolean
    chdir(path: string): void
    evaluateModule(source: string, name: string, url: string): Promise<void>
    exit(code: number): never
  }

  export interface Native {
    /** Only in a process that runs a script in the place of `node`. */
    program: Program
    /** The namespace of a built-in module. */
    load(specifier: string): any
    resolve(specifier: string, fromPath: string, kind: 'import' | 'require'): string
    readModule(path: string): ['module' | 'commonjs' | 'json', string]
    /** The namespace of an ES module on disk. */
    requireModule(path: string): any
    print(text: string): void
    warn(text: string): void
    /** Whether a plugin has thrown or rejected with nothing to catch it. */
    hasUncaught(): boolean
    /** What `require` loads for one of dsh's modules, unless it is an installed copy. */
    linkDshModule(specifier: string, fromPath: string): string | undefined
    /** The `path:line` and the specifier of an import of `name` from a module. */
    findImport(name: string, module: string): [string, string] | undefined
    /**
     * The module's file and all that it imports transitively, and the `path:line`, module and name of what they import
     * from qdsh.
     */
    importedFrom(entry: string): { files: string[]; names: [string, string, string][] }
    /** The module of the function that many calls up the stack. */
    fileOnStack(level: number): string | undefined
    builtinNames(): string[]
    /** `$DSH_HOME`. */
    home: string
    reply(call: number, json: string, failed: boolean): void
    call(method: string, json: string): any
    /** Returns a handle; dropping it cancels the work. */
    start(method: string, json: string, channel: number): number
    setTimer(channel: number, ms: number): void
    clearTimer(channel: number): void

    processFacts(): {
      env: Record<string, string>
      signals: Record<string, number>
      args: string[]
    } & Record<'cwd' | 'platform' | 'arch' | 'execPath' | 'version', string> &
      Record<'pid' | 'ppid', number> &
      Record<'uid' | 'gid', number | null>
    /** In seconds. */
    uptime(): number
    systemFacts(): Record<'type' | 'hostname' | 'release' | 'version' | 'machine' | 'home', string> & { cores: number; errno: Record<string, number> }
    systemLoad(): Record<'totalMemory' | 'freeMemory' | 'uptime', number> & { averages: number[] }
    userInfo(): object
    addresses(): { name: string; family: string }[]
    usage(): Record<'user' | 'system' | 'rss', number>
    heapSize(): number
    umask(mask: number | undefined): number
    kill(pid: number, signal: number): void
    spawnSync(request: object, input: Uint8Array): [Ending, Uint8Array, Uint8Array]
    spawn(request: object): [pid: number, exit: TaskHandle, stdin: TaskHandle | undefined, stdout: TaskHandle, stderr: TaskHandle]
    /** The task answers with the head of the response, and then with its body. */
    fetch(head: object, body: Uint8Array | undefined): TaskHandle

    evaluate: Evaluate
    checkSyntax(source: string, filename: string): void
    newRealm(evaluate: Evaluate): { global: any; evaluate: Evaluate }
    setPromiseHook(hook: (event: number, promise: Promise<unknown>, parent: Promise<unknown> | undefined) => void): void
    whenSettled(promise: Promise<unknown>, job: () => void): void
    runNextJob(): void
    zlibCoder(method: string, level: number, limit: number): (input: Uint8Array, flush: boolean, last: boolean) => Uint8Array
    zstdCompress(input: Uint8Array): Uint8Array
    zstdDecompress(input: Uint8Array, limit: number): Uint8Array
    crc32(data: Uint8Array, start: number): number
    /** In seconds east of UTC. */
    zoneOffset(name: string, ms: number): number | undefined
    systemZone(): string | undefined
    /** The length of each segment, in UTF-16 units. */
    segmentLengths(text: string, granularity: string): number[]

    encodeUtf8(text: string): Uint8Array
    isUtf8(bytes: Uint8Array): boolean
    decodeUtf8(bytes: Uint8Array): string
    /** A command's output, which on Windows may be in the console's code page. */
    decodeOutput(bytes: Uint8Array): string
    encodingName(label: string): string | undefined
    /** The function returns `undefined` for malformed bytes when `fatal`. */
    decoder(name: string, fatal: boolean, keepBom: boolean): (bytes: Uint8Array, last: boolean) => string | undefined

    hasher(algorithm: string): Hasher
    /** The ciphertext, followed by its tag. */
    seal(cipher: string, key: Uint8Array, nonce: Uint8Array, associated: Uint8Array, data: Uint8Array): Uint8Array
    /** AES on whole blocks: CBC with an `iv`, and ECB without. */
    aesBlocks(decrypts: boolean, key: Uint8Array, iv: Uint8Array | undefined, data: Uint8Array): Uint8Array
    pbkdf2(digest: string, password: Uint8Array, salt: Uint8Array, rounds: number, length: number): Uint8Array | undefined
    verify(scheme: string, key: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean | undefined
    randomBytes(length: number): Uint8Array
    randomUuid(): string

    parseUrl(input: string, base: string | undefined): UrlParts | undefined
    updateUrl(href: string, part: string, value: string): UrlParts | undefined
    parseQuery(query: string): [string, string][]
    formatQuery(pairs: [string, string][]): string
    domainToAscii(domain: string): string
    domainToUnicode(domain: string): string

    openFlags(): Record<string, number>
    access(path: string, mode: number): void
    stat(path: string): StatFields
    lstat(path: string): StatFields
    scandir(path: string): string[]
    mkdir(path: string, mode: number): void
    rmdir(path: string): void
    rm(path: string): void
    unlink(path: string): void
    rename(from: string, to: string): void
    copyfile(from: string, to: string): void
    link(from: string, to: string): void
    symlink(target: string, path: string, kind: string | undefined): void
    readlink(path: string): string
    realpath(path: string): string
    chmod(path: string, mode: number): void
    chown(path: string, user: number | undefined, group: number | undefined): void
    lchown: Native['chown']
    /** The task answers with lists of `[event, path]`. */
    watcher(): TaskHandle & { add(path: string, recursive: boolean): void; remove(path: string): void; stop(): void }
    utime(path: string, accessed: number, modified: number): void

    open(path: string, flags: number, mode: number): number
    dup(fd: number): number
    close(fd: number): void
    fchown(fd: number, user: number | undefined, group: number | undefined): void
    futime(fd: number, accessed: number, modified: number): void
    read(fd: number, length: number, position: number | undefined): Uint8Array
    readToEnd(fd: number): Uint8Array
    write(fd: number, bytes: Uint8Array, position: number | undefined): void
    fstat(fd: number): StatFields
    fsync(fd: number): void
    ftruncate(fd: number, length: number): void
    fchmod(fd: number, mode: number): void
  }

  const native: Native
  export default native
}
