// A session that a plugin made, and that has no agent. Its log is locked only while the plugin appends to it, so that a
// front end can continue the session.
import { report } from '../../host/errors.js'
import { call } from '../../host/methods.js'
import { notify } from '../notify.js'
import { Session } from '../session.js'

/** @import { Context } from '../../cordis/context.js' */

export class PluginSession extends Session {
  #ctx
  #handle
  #isOpen = false

  /**
   * @param {Context} ctx
   * @param {number} held
   * @param {any} header
   */
  constructor(ctx, held, header) {
    const handle = { held }
    super(/** @type {any} */ (handle), header)
    this.#ctx = ctx
    this.#handle = handle
  }

  /** @param {PluginSession} session Stores what was appended, and unlocks the log. */
  static close(session) {
    if (!session.#isOpen) return
    session.#isOpen = false
    call('stored.close', session.#handle.held)
  }

  /** @param {PluginSession} session */
  static release(session) {
    PluginSession.close(session)
    call('drop', session.#handle.held)
  }

  /** @type {Session['append']} */
  append(type, data, options) {
    if (!this.#isOpen) this.#open()
    const event = super.append(type, data, options)
    notify(this.#ctx, 'session/event', this, event)
    return event
  }

  #open() {
    const held = call('stored.open', this.id)
    call('drop', this.#handle.held)
    this.#handle.held = held
    this.#isOpen = true
    Promise.resolve(this)
      .then(PluginSession.close)
      .catch(error => report(error, `cannot store the session ${this.id}`))
  }
}
