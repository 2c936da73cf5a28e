import { promised } from '../internal/stream/base.js'
import { finished } from '../internal/stream/finished.js'
import { pipeline } from '../internal/stream/pipeline.js'

export default {
  /** @param {unknown} stream @param {object} [options] */
  finished: (stream, options) => promised(done => finished(stream, options ?? {}, done)),

  /** @param {any[]} args */
  pipeline(...args) {
    const last = args.at(-1)
    const hasOptions = typeof last === 'object' && !last?.on && !last?.getWriter && !last?.writable && !Array.isArray(last)
    const options = (hasOptions && args.pop()) || {}
    return promised(done => pipeline(args.length === 1 && Array.isArray(args[0]) ? args[0] : args, options, done))
  },
}
