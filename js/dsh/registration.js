// Ties a plugin's registrations in Rust to its context, so that they are removed when the plugin unloads.
import { hold } from '../host/methods.js'

/** @import { Context } from '../cordis/context.js' */

/** The context key for the id of its scope in Rust. */
export const SCOPE = Symbol('scope')
/** The context key for the id of the host scope, which is the root of all the others. */
export const HOST = Symbol('host')
/** The context key for the path of the plugin's file. */
export const FILE = Symbol('file')
/** The context key for the id of the preset that the plugin belongs to. */
export const PRESET = Symbol('preset')

/** @type {(ctx: Context) => number} */
export const scopeOf = ctx => Reflect.get(ctx, SCOPE) ?? hostOf(ctx)

/** @type {(ctx: Context) => number} */
export const hostOf = ctx => Reflect.get(ctx, HOST)

/**
 * Describes a plugin's function for error messages, as in "the guard of /path/to/plugin.js".
 * @param {Context} ctx
 * @param {string} what
 */
export const originOf = (ctx, what) => `${what} of ${Reflect.get(ctx, FILE) ?? 'a plugin'}`

/**
 * @param {Context} ctx
 * @param {string} method
 * @param {object} [params]
 * @returns {() => unknown} Removes the registration. Unloading the plugin removes it too.
 */
export const register = (ctx, method, params) => ctx.effect(() => hold(method, { scope: scopeOf(ctx), ...params }))
