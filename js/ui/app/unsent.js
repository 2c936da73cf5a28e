// The text of a message box, and the messages that have left it but that the server has not confirmed.
import { showError } from './controls.js'
import { stored } from './stored.js'
import { redraw } from './view.js'

/** @type {Map<string, ReturnType<typeof load>>} They outlive their screens, since a send can fail after the user has left. */
const loaded = new Map()

/** @param {string} id A session's id, or `new`. */
export function unsentIn(id) {
  const unsent = loaded.get(id) ?? load(id)
  loaded.set(id, unsent)
  return unsent
}

/** @param {string} id */
function load(id) {
  const [typed, sending] = [stored(`text ${id}`, ''), stored(`sending ${id}`, /** @type {string[]} */ ([]))]
  /** Puts messages back in the box, before whatever has been typed since. @param {...string} messages */
  const restore = (...messages) => typed.set([...messages, typed.get()].filter(Boolean).join('\n\n'))
  // A reload cut these off, so it is not known whether they arrived.
  if (sending.get().length > 0) restore(...sending.get())
  sending.set([])
  /** @type {Promise<unknown>} */
  let queue = Promise.resolve()

  /** @param {string} line @param {() => Promise<unknown>} deliver */
  async function run(line, deliver) {
    try {
      await deliver()
    } catch (error) {
      restore(line)
      showError(error)
    }
    redraw()
  }

  return {
    typed,
    sending: sending.get,
    restore,
    /** Runs a command, which may take long. A refused one returns to the box. */
    run,
    /** Delivers messages in order. A refused one returns to the box. @param {string} message @param {() => Promise<unknown>} deliver */
    send(message, deliver) {
      sending.set([...sending.get(), message])
      queue = queue.then(() => run(message, () => deliver().finally(() => sending.set(sending.get().slice(1)))))
      redraw()
    },
  }
}
