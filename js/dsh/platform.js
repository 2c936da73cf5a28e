// Plugs qdsh's services and events into the plugin framework in `js/cordis`. Each service is compiled when a plugin
// first reads it.
import native from 'qdsh:native'
import { report } from '../host/errors.js'
import { call, hold } from '../host/methods.js'
import { noteListener, noteWait } from './notices.js'
import { hostOf, originOf, scopeOf } from './registration.js'
import { share } from './sharing.js'

/**
 * The module of each service. Its default export is a class, instantiated once for each context that uses it.
 * A service with `row` exists only where a native config row provides it. With `row: 'preset'`, plugins outside any
 * preset have the service too, and each call uses the row in its agent's preset.
 * @type {Record<string, { module: string, row?: true | 'preset' }>}
 */
export const SERVICES = {
  agentDefaultModel: { module: 'default-model' },
  agentPresets: { module: 'presets' },
  agents: { module: 'agents' },
  apiProxy: { module: 'api-proxy' },
  appExit: { module: 'app-exit', row: true },
  appReady: { module: 'app-ready', row: true },
  approval: { module: 'approval' },
  attachments: { module: 'attachments' },
  clientModules: { module: 'client-modules' },
  cmdlineArgs: { module: 'cmdline-args' },
  commands: { module: 'commands' },
  compaction: { module: 'compaction', row: 'preset' },
  connection: { module: 'connection' },
  credentials: { module: 'credentials' },
  directoryPicker: { module: 'directory-picker' },
  fs: { module: 'fs', row: true },
  goals: { module: 'goals', row: true },
  jobs: { module: 'jobs', row: true },
  llm: { module: 'llm' },
  loader: { module: 'loader' },
  lsp: { module: 'lsp', row: true },
  permissionPresets: { module: 'permission-presets' },
  planMode: { module: 'plan', row: 'preset' },
  pluginInventory: { module: 'plugin-inventory' },
  sandbox: { module: 'sandbox' },
  sandboxPolicy: { module: 'sandbox-policy' },
  sessionPersistence: { module: 'session-persistence' },
  sessionProjectionCache: { module: 'projection-cache' },
  sessionProjections: { module: 'projections' },
  sessionQuery: { module: 'session-query' },
  sessionTitle: { module: 'session-title' },
  sessions: { module: 'sessions' },
  settings: { module: 'settings' },
  shell: { module: 'shell', row: true },
  shellEnv: { module: 'shell-env' },
  skills: { module: 'skills' },
  spillStore: { module: 'spill', row: true },
  storage: { module: 'storage' },
  storageDomain: { module: 'storage-domain' },
  subagents: { module: 'subagents', row: true },
  subprocess: { module: 'subprocess' },
  systemPrompt: { module: 'prompt' },
  terminals: { module: 'terminals', row: true },
  timer: { module: 'timer' },
  tokenMeter: { module: 'meter' },
  tools: { module: 'tools' },
  typert: { module: 'typert' },
  typertGateway: { module: 'typert-gateway' },
  userQuestions: { module: 'questions' },
  web: { module: 'web', row: true },
  webRuntime: { module: 'web-runtime' },
  webServer: { module: 'web-server' },
  webStartup: { module: 'web-startup' },
  workingDirectory: { module: 'working-directory' },
  workspaceRegistry: { module: 'workspaces' },
}

/**
 * Makes the native tools use a plugin's service instead of the built-in one. Only `fs` and `shell` can be replaced.
 * @param {import('../cordis/context.js').Context} ctx
 * @param {string} name
 * @returns {(() => void) | undefined}
 */
function replaceBuiltIn(ctx, name) {
  if (name === 'fs' || name === 'shell') return native.load(`qdsh:dsh/system/provided-${name}.js`).default(ctx, () => ctx.realm.find(name)?.value)
  native.warn(`${originOf(ctx, `the ${name} service`)} serves other plugins only; built-in rows keep qdsh's own`)
}

/** @type {Set<import('./loader/entry.js').Entry>} Rows that are still starting. Rust collects their failures through `settle`. */
export const mounting = new Set()

/** @type {import('../cordis/context.js').Platform} */
export const platform = {
  has(ctx, name) {
    if (!Object.hasOwn(SERVICES, name)) return false
    const [{ row }, scope] = [SERVICES[name], scopeOf(ctx)]
    return !row || (row === 'preset' && scope === hostOf(ctx)) || call('scope.offers', { scope, name })
  },
  service: (ctx, name) => share(ctx, name, new (native.load(`qdsh:dsh/services/${SERVICES[name].module}.js`).default)(ctx)),
  provided(ctx, name) {
    const withdraw = hold('scope.offer', { scope: scopeOf(ctx), name })
    const stopServing = Object.hasOwn(SERVICES, name) ? replaceBuiltIn(ctx, name) : undefined
    return () => (stopServing?.(), withdraw())
  },
  listen(ctx, name, listener, options) {
    if (typeof name === 'string') noteListener(ctx, name)
    return native.load('qdsh:dsh/events.js').listen(ctx, name, listener, options)
  },
  waits: noteWait,
  report(fiber, error) {
    if (fiber.error !== error || !mounting.has(fiber.entry)) report(error, `the plugin ${fiber.name} failed`)
  },
}
