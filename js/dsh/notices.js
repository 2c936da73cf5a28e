// Warns of the parts of a plugin that will never run: a listener for an event that nothing emits, a nested plugin
// that waits for a service that nothing provides, and a wrapper around a service that built-in tools do not call.
import native from 'qdsh:native'
import { FiberState, whenSettled } from '../cordis/fiber.js'
import { placeOf } from '../host/errors.js'
import { call } from '../host/methods.js'
import { ABSENT, EMITTED } from './known-events.js'
import { FILE } from './registration.js'

/** @import { Context } from '../cordis/context.js' */
/** @import { Fiber } from '../cordis/fiber.js' */
/** @import { Entry } from './loader/entry.js' */
/** @typedef {{ ctx: Context, place: string, event?: string, replaced?: string }} Suspect With neither, the context's fiber waits. */

/** @type {Suspect[]} Judged only once the rows have started, since a later row may emit the event or provide the service. */
let suspects = []
/** @type {Set<string>} Code that runs for each of a thousand agents is judged once. */
const seen = new Set()
/** @type {Set<Entry | undefined>} The rows whose start is over. `undefined` stands for code that belongs to no row. */
const reviewed = new Set()
/** @type {Set<Entry>} The rows that Rust has mounted, as against those that plugins have added. */
export const configured = new Set()

/** @type {(event: string) => boolean} */
const neverComes = event => ABSENT.has(event) || !call('loader.mayEmit', event)

/** @param {Suspect} suspect */
function judge({ ctx: { fiber }, place, event, replaced }) {
  if (replaced) return native.warn(`${place}: only plugins get this replacement of \`${replaced}\`; built-in tools do not call it`)
  if (event && neverComes(event)) native.warn(`${place}: this listener is never called: nothing emits \`${event}\` in qdsh`)
  if (!event && fiber.state === FiberState.PENDING && fiber.missing.length > 0) {
    native.warn(`${place}: this part of the plugin does not run: nothing provides \`${fiber.missing.join('`, `')}\``)
  }
}

/**
 * @param {Context} ctx
 * @param {string} what
 * @param {Pick<Suspect, 'event' | 'replaced'>} [kind]
 */
function note(ctx, what, kind) {
  const suspect = { ctx, place: placeOf(new Error()) ?? Reflect.get(ctx, FILE) ?? 'a plugin', ...kind }
  const { entry, parent } = ctx.fiber
  if (!reviewed.has(configured.has(entry) ? entry : undefined)) return void suspects.push(suspect)
  const key = `${suspect.place} ${what}`
  if (seen.has(key)) return
  seen.add(key)
  // A sibling that is still loading may provide the service.
  void Promise.resolve().then(() => whenSettled(() => [parent.fiber ?? ctx.fiber])).then(() => judge(suspect))
}

/** @type {(ctx: Context, event: string) => void} */
export const noteListener = (ctx, event) => void (EMITTED.has(event) || note(ctx, event, { event }))

/** In dsh the built-in tools act through these services, so a plugin may wrap a member as a guard. */
const GUARDED = new Set(['approval', 'fs', 'jobs', 'llm', 'sandbox', 'sandboxPolicy', 'shell', 'subagents', 'subprocess', 'tools', 'web'])

/** @type {(ctx: Context, service: string, member: string) => void} */
export const noteReplacement = (ctx, service, member) => void (GUARDED.has(service) && note(ctx, member, { replaced: member }))

/** @param {Fiber} fiber */
export const noteWait = fiber => note(fiber.ctx, fiber.missing.join())

/** @param {Entry[]} entries Rows that have all started. */
export function review(entries) {
  for (const entry of [undefined, ...entries]) reviewed.add(entry)
  const isDue = (/** @type {Suspect} */ { ctx }) => !configured.has(ctx.fiber.entry) || reviewed.has(ctx.fiber.entry)
  suspects.filter(isDue).forEach(judge)
  suspects = suspects.filter(suspect => !isDue(suspect))
}

/** @param {Entry} entry A row that has not been reviewed. */
export const unheardBy = entry => suspects.filter(({ ctx, event }) => ctx.fiber.entry === entry && event && neverComes(event))
