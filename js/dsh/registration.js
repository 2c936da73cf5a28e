// Ties what a plugin registers in Rust to its context.
import { hold } from '../host/methods.js'

/** @import { Context } from '../cordis/context.js' */

/** The member of a context that holds the id of its scope in Rust. */
export const SCOPE = Symbol('scope')
/** The member that holds the id of the host's scope. */
export const HOST = Symbol('host')
/** The member that names the plugin's file. */
export const FILE = Symbol('file')
/** The member that holds the id of the preset whose row the plugin is. */
export const PRESET = Symbol('preset')

/** @type {(ctx: Context) => number} */
export const scopeOf = ctx => Reflect.get(ctx, SCOPE) ?? hostOf(ctx)

/** @type {(ctx: Context) => number} */
export const hostOf = ctx => Reflect.get(ctx, HOST)

/**
 * Names a function of a plugin in messages.
 * @param {Context} ctx
 * @param {string} what
 */
export const originOf = (ctx, what) => `${what} of ${Reflect.get(ctx, FILE) ?? 'a plugin'}`

/**
 * @param {Context} ctx
 * @param {string} method
 * @param {object} [params]
 * @returns {() => unknown} Undoes it, as does the end of the plugin.
 */
export const register = (ctx, method, params) => ctx.effect(() => hold(method, { scope: scopeOf(ctx), ...params }))
