// Starts the plugin that a config row names, and reports the outcome to Rust.
import native from 'qdsh:native'
import { FiberState, whenSettled, withDescendants } from '../cordis/fiber.js'
import { messageOf, placeOf } from '../host/errors.js'
import { call } from '../host/methods.js'
import { Entry, profileEntries } from './loader/entry.js'
import { configured, review } from './notices.js'
import { mounting } from './platform.js'
import { PRESET } from './registration.js'
import { contextOf } from './scopes.js'
import { waitForStart } from './starting.js'

/** @import { Fiber } from '../cordis/fiber.js' */
/** @import { Row } from './loader/row.js' */
/** @typedef {{ entry: Entry, failure?: { error: unknown } }} Started `failure` is that of its module, or of a start that took too long. */

/** @type {Started[]} Rust refers to a row by its index here. */
export const started = []

/** @type {(entries: Iterable<Entry>) => Fiber[]} */
const fibersOf = entries => [...entries].flatMap(entry => entry.fiber ?? [])

/** @param {{ row: Row, baseUrl: string, scope: number, preset: string | null }} params */
export async function mount({ row, baseUrl, scope, preset }) {
  const ctx = contextOf(scope).extend({ baseUrl, [PRESET]: preset ?? undefined })
  const listed = preset ? undefined : profileEntries.get(row.key)
  // A file that is included twice has two rows with one key.
  const entry = listed && !configured.has(listed) ? listed : new Entry(row, ctx)
  if (!preset && !listed) profileEntries.set(row.key, entry)
  configured.add(entry)
  mounting.add(entry)
  /** @type {Started} */
  const result = { entry }
  const loaded = entry.mount(row, ctx).catch(error => void (result.failure ??= { error }))
  const late = await waitForStart(loaded.then(() => whenSettled(() => fibersOf([entry]))), () => [entry.id])
  if (late) giveUp(result, late)
  return started.push(result) - 1
}

/**
 * Fails a row that is still starting, so that the others do not wait for it.
 * @param {Started} row
 * @param {Error} error
 */
function giveUp(row, error) {
  row.failure = { error }
  mounting.delete(row.entry)
}

const stillStarting = () => started.filter(({ entry }) => mounting.has(entry) && fibersOf([entry]).flatMap(withDescendants).some(fiber => fiber.inertia))

/** @param {number} row */
export const configOf = row => started[row].entry.given

/** @param {unknown} error */
function causeOf(error) {
  const message = messageOf(error)
  return message.startsWith('process.stdin.') ? `it reads the user's input, so it is a whole front end, which only dsh can run (${message})` : message
}

/** How code registers something that can refuse a tool call. */
const ADDS_GUARD = /tools[\s'"`)?]*\.(guard|restrict)\(|['"`]tools\/pre-execute['"`]/

/**
 * A nested plugin that waits is usually an optional feature, so it only gets a warning, unless it would add a guard.
 * It has not run, so only its source can tell.
 * @param {Fiber} fiber
 */
const isWaitingGuard = ({ state, missing, plugin }) => state === FiberState.PENDING && missing.length > 0 && ADDS_GUARD.test(String(plugin?.callback))

/** Native rows do not announce their services, so this checks again for any that were mounted after a plugin. */
export async function refresh() {
  for (const fiber of fibersOf(mounting).flatMap(withDescendants)) fiber.refresh()
  const late = await waitForStart(whenSettled(() => fibersOf(mounting)), () => stillStarting().map(({ entry }) => entry.id))
  if (late) for (const slow of stillStarting()) giveUp(slow, late)
}

/** @param {number} row */
export async function settle(row) {
  await refresh()
  const { entry, failure } = started[row]
  mounting.delete(entry)
  // A nested plugin may be the one that registers a guard, so its failure fails the row too.
  const failed = failure ?? fibersOf([entry]).flatMap(withDescendants).find(({ state }) => state === FiberState.FAILED)
  if (failed) return { failed: [placeOf(failed.error), causeOf(failed.error)].filter(Boolean).join(': ') }
  const { file, fiber } = entry
  if (fiber?.state === FiberState.PENDING) return { waiting: native.load('qdsh:dsh/audit.js').describeWait(file, fiber.missing) }
  const guard = fibersOf([entry]).flatMap(withDescendants).find(isWaitingGuard)
  return guard ? { waiting: { services: guard.missing, uses: [`a part of ${file} injects it, and agents do not run without the guard in that part`] } } : null
}

/**
 * The row's package and its manifest, if it declares browser-side code (`dsh.client`).
 * @param {Entry} entry
 * @returns {{ name: string, manifest: string }[]}
 */
export const browserHalf = ({ options: { name }, file }) => (file && !/^[./]/.test(name) ? [call('loader.browserHalf', [name, file]) ?? []].flat() : [])

/** @param {number[]} rows */
export function warnOfGaps(rows) {
  const entries = rows.map(row => started[row].entry)
  const names = new Set(entries.flatMap(browserHalf).map(({ name }) => name))
  if (names.size > 0) native.warn(`the browser half is not loaded for ${[...names].join(', ')}`)
  review(entries)
}
