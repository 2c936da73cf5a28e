// The `workspaceRegistry` service. qdsh stores no list of workspaces: they are the folders in which sessions have run.
import native from 'qdsh:native'
import { call } from '../../host/methods.js'
import { BuiltInService } from '../built-in-service.js'
import { stubMembers } from '../stubs.js'

/** @import { Context } from '../../cordis/context.js' */
/** @typedef {{ id: string, cwd: string, createdAt: number, updatedAt: number }} Member */

const { createHash } = native.load('node:crypto')
const { realpath, stat } = native.load('node:fs/promises')
const { basename } = native.load('node:path')

/** Reading the start of every log is slow, and plugins look workspaces up in loops. */
const REREAD_AFTER_MS = 2000

/** @type {Map<string, Workspace>} By path. */
const workspaces = new Map()
/** @type {{ at: number, cwd: string, sessions: Member[] } | undefined} */
let stored

/**
 * Every session that is stored or live, newest first. Their folders become workspaces.
 * @param {Context} ctx
 * @returns {Member[]}
 */
function survey(ctx) {
  if (!stored || Math.abs(Date.now() - stored.at) > REREAD_AFTER_MS) stored = { ...call('workspaces.stored'), at: Date.now() }
  const { cwd, sessions } = /** @type {NonNullable<typeof stored>} */ (stored)
  const roots = ctx.get('agents').roots()
  const live = roots.map((/** @type {any} */ { id, session: { header } }) => ({ id, cwd: header.cwd, createdAt: header.createdAt, updatedAt: header.createdAt }))
  const all = [...new Map([...live, ...sessions].map(session => [session.id, session])).values()]
  for (const path of [cwd, ...all.map(session => session.cwd)]) workspaceAt(ctx, path)
  return all.sort((a, b) => b.createdAt - a.createdAt)
}

/** @type {(ctx: Context, path: string, title?: string) => Workspace} */
function workspaceAt(ctx, path, title) {
  const workspace = workspaces.get(path) ?? new Workspace(ctx.root, path, title)
  workspaces.set(path, workspace)
  return workspace
}

class Workspace {
  #ctx
  #since = Date.now()

  /**
   * @param {Context} ctx
   * @param {string} path
   * @param {string} title
   */
  constructor(ctx, path, title = basename(path) || path) {
    this.#ctx = ctx
    this.id = createHash('sha256').update(path).digest('hex').slice(0, 32)
    this.path = path
    this.title = title
  }

  get #sessions() {
    return survey(this.#ctx).filter(({ cwd }) => cwd === this.path)
  }

  get sessionIds() {
    return this.#sessions.map(({ id }) => id)
  }

  get createdAt() {
    return new Date(this.#sessions.at(-1)?.createdAt ?? this.#since).toISOString()
  }

  get updatedAt() {
    return new Date(this.#sessions.reduce((latest, { updatedAt }) => Math.max(latest, updatedAt), 0) || this.#since).toISOString()
  }

  /** @param {string} id A session belongs to the folder in which it runs, so this only checks that. */
  async attachSession(id) {
    const cwd = this.#ctx.get('sessions').get(id)?.header.cwd
    if (cwd !== this.path && !this.sessionIds.includes(id)) throw new Error(`no session "${id}" runs in ${this.path}`)
  }

  async status() {
    const found = await stat(this.path).catch(() => undefined)
    return found?.isDirectory() ? 'ok' : 'missing-dir'
  }
}

stubMembers(Workspace, 'workspace', 'detachSession insertSessionBefore setTitle')

export default class WorkspaceRegistry extends BuiltInService {
  /** @type {string[]} */
  archivedSessionIds = []

  list() {
    survey(this.ctx)
    return [...workspaces.values()]
  }

  /** @param {string} id */
  get(id) {
    return this.list().find(workspace => workspace.id === id)
  }

  /** @param {string} given */
  async resolveByPath(given) {
    const path = await realpath(given)
    return this.list().find(workspace => workspace.path === path)
  }

  /**
   * The workspace outlasts this process only if a session runs in it.
   * @param {string} given
   * @param {string} [title]
   */
  async create(given, title) {
    const path = await realpath(given)
    if (!(await stat(path)).isDirectory()) throw new Error(`${path} cannot be a workspace, since it is not a folder`)
    survey(this.ctx)
    return workspaceAt(this.ctx, path, title)
  }
}

stubMembers(WorkspaceRegistry, 'workspaceRegistry', 'archiveSession delete insertBefore')
