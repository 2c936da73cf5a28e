// The standard streams of a script. Output is written at once, so `process.exit` loses none.
import native from 'qdsh:native'
import { Task } from '../../../host/task.js'
import streams from '../../stream.js'

/** @import { Callback } from '../stream/base.js' */

/** It never has `isTTY`, which would promise the methods of a terminal. @param {number} fd */
export function output(fd) {
  const stream = new streams.Writable({
    autoDestroy: false,
    /** @param {Uint8Array} chunk @param {string} _ @param {Callback} done */
    write(chunk, _, done) {
      try {
        native.program.write(fd, chunk)
      } catch (error) {
        return done(error)
      }
      done()
    },
  })
  return Object.assign(stream, { fd, _isStdio: true })
}

export function input() {
  const task = new Task(native.program.stdin())
  let isWanted = true
  const stream = new streams.Readable({
    read: () => void task.read().then(chunk => stream.push(chunk), error => stream.destroy(error)),
    /** @param {unknown} error @param {Callback} done */
    destroy: (error, done) => done(error, task.close()),
  })
  // A paused stdin does not keep the script running, although a read is pending.
  const update = () => (isWanted && !stream.isPaused() ? task.ref() : task.unref())
  const wanting = (/** @type {boolean} */ wanted) => () => ((isWanted = wanted), update(), stream)
  stream.on('pause', update).on('resume', update)
  return Object.assign(stream, { fd: 0, isTTY: native.program.isTerminal(0) || undefined, ref: wanting(true), unref: wanting(false) })
}
