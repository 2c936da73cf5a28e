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
  export type Evaluate = (source: string, filename: string, timeout: number | undefined) => any

  interface Native {
    /** The namespace of a built-in module. */
    load(specifier: string): any
    resolve(specifier: string, fromPath: string, kind: 'import' | 'require'): string
    readModule(path: string): ['module' | 'commonjs' | 'json', string]
    /** The namespace of an ES module on disk. */
    requireModule(path: string): any
    print(text: string): void
    warn(text: string): void
    /** The `path:line` and the specifier of an import of `name` from a module. */
    findImport(name: string, module: string): [string, string] | undefined
    /**
     * The module's file and all that it imports transitively, and the `path:line`, module and name of what they import
     * from qdsh.
     */
    importedFrom(entry: string): { files: string[]; names: [string, string, string][] }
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
    kill(pid: number, signal: number): void
    spawnSync(request: object, input: Uint8Array): [Ending, Uint8Array, Uint8Array]
    spawn(request: object): [pid: number, exit: TaskHandle, stdin: TaskHandle | undefined, stdout: TaskHandle, stderr: TaskHandle]
    /** The task answers with the head of the response, and then with its body. */
    fetch(head: object, body: Uint8Array | undefined): TaskHandle

    evaluate: Evaluate
    checkSyntax(source: string, filename: string): void
    newRealm(evaluate: Evaluate): { global: any; evaluate: Evaluate }
    zlib(method: string, input: Uint8Array, level: number, most: number): Uint8Array
    /** In seconds east of UTC. */
    zoneOffset(name: string, ms: number): number | undefined
    systemZone(): string | undefined

    encodeUtf8(text: string): Uint8Array
    decodeUtf8(bytes: Uint8Array): string
    /** A command's output, which on Windows may be in the console's code page. */
    decodeOutput(bytes: Uint8Array): string
    encodingName(label: string): string | undefined
    /** The function returns `undefined` for malformed bytes when `fatal`. */
    decoder(name: string, fatal: boolean, keepBom: boolean): (bytes: Uint8Array, last: boolean) => string | undefined

    digest(algorithm: string, data: Uint8Array): Uint8Array | undefined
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
    utime(path: string, accessed: number, modified: number): void

    open(path: string, flags: number, mode: number): number
    close(fd: number): void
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
