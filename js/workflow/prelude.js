// The globals of a workflow script. Misuse ends the run through `refuse`, which no script can catch.

const USE_AN_AGENT = 'A script has no files or network; ask an agent(), which has tools, run a command with agent({ run }), or list files with --files'
const NO_TIMERS = 'A script has no timers; await agent(), parallel() or pipeline()'

/** What to use instead of common globals that a script does not have. */
const INSTEAD = new Map(Object.entries({
  'console print': 'Use log(text)',
  'require fs Deno Bun __dirname __filename': USE_AN_AGENT,
  'fetch XMLHttpRequest WebSocket': 'A script has no network; ask an agent(), which has tools',
  'process': 'Pass settings in `args`, list files with --files, and run commands with agent({ run })',
  'module exports': 'Give the result with `return`',
  'budget': 'A script has no `budget`, unlike in Claude Code; remove its use, and limit the run with --max-cost or --max-tokens',
  'setTimeout setInterval setImmediate clearTimeout clearInterval queueMicrotask': NO_TIMERS,
  'performance': 'Use Date.now()',
  'crypto': 'Use Math.random()',
  'structuredClone': 'Use JSON.parse(JSON.stringify(value))',
  'Buffer URL TextEncoder TextDecoder Intl atob btoa navigator window':
    'A script has only the language, and agent, parallel, pipeline, phase, log and args',
}).flatMap(([names, advice]) => names.split(' ').map(name => /** @type {[string, string]} */ ([`${name} is not defined`, advice]))))

/**
 * Advice for an error that is a bug in the script, and not the failure of one item. Empty for any other error.
 * @param {unknown} error
 */
function advise(error) {
  if (error instanceof RangeError && error.message.includes('call stack')) return '. Look for endless recursion'
  const advice = error instanceof ReferenceError && INSTEAD.get(error.message)
  return advice ? `. ${advice}` : ''
}

/**
 * Wraps the constructors of the errors that the engine raises, to tell its errors from those that a script makes.
 * @returns {(error: unknown) => import('./host.js').ThrowKind}
 */
function trackErrors() {
  const madeByScript = new WeakSet()
  /** @param {object} error */
  const remember = error => (madeByScript.add(error), error)
  const types = [TypeError, ReferenceError, SyntaxError, RangeError, URIError, Reflect.get(globalThis, 'InternalError')]
  for (const type of types) {
    const tracked = new Proxy(type, {
      apply: (Real, _, values) => remember(new Real(...values)),
      construct: (Real, values, target) => remember(Reflect.construct(Real, values, target)),
    })
    type.prototype.constructor = tracked
    Reflect.set(globalThis, type.name, tracked)
  }
  return error => {
    if (madeByScript.has(Object(error)) || !types.some(type => error instanceof type)) return 'deliberate'
    return error instanceof ReferenceError ? 'reference' : 'engine'
  }
}

/** @param {unknown} value */
function kindOf(value) {
  if (value === null || value === undefined) return String(value)
  if (value instanceof Promise) return 'a promise'
  if (Array.isArray(value)) return 'an array'
  if (typeof value === 'object') return 'an object'
  return typeof value === 'string' && !value.trim() ? 'an empty string' : `a ${typeof value}`
}

/**
 * @param {import('./host.js').Host} host
 * @param {{ Workflow: { args: unknown, maxItems: number } }} settings
 * @returns {import('./host.js').Environment}
 */
export default function workflow(host, { Workflow: { args, maxItems } }) {
  /** @type {string | undefined} */
  let currentPhase
  const classify = trackErrors()

  /**
   * @param {string} name
   * @param {unknown} items
   * @returns {unknown[]} A copy without holes.
   */
  function checkItems(name, items) {
    if (!Array.isArray(items)) return host.refuse(`${name}() takes an array first, but got ${kindOf(items)}`)
    if (items.length > maxItems) {
      host.refuse(`${name}() got ${items.length} items, and the limit is ${maxItems}; split the list or raise maxItemsPerCall`)
    }
    return [...items]
  }

  /**
   * Takes each item through the stages on its own; a throw makes that item null. It uses bound
   * callbacks because an async function for each item would nearly double a wide run's memory.
   * @param {unknown[]} items
   * @param {Function[]} stages
   * @param {(index: number, stage: number) => string} where
   * @returns {Promise<unknown[]>}
   */
  function fanOut(items, stages, where) {
    return new Promise(resolve => {
      const results = items.map(() => /** @type {unknown} */ (null))
      const stageOf = items.map(() => -1)
      let left = items.length

      /**
       * @this {number} The item's index.
       * @param {unknown} previous
       */
      function advance(previous) {
        const stage = stages[++stageOf[this]]
        if (!stage) return finish(this, previous)
        try {
          Promise.resolve(stage(previous, items[this], this)).then(advance.bind(this), drop.bind(this))
        } catch (error) {
          drop.call(this, error)
        }
      }

      /**
       * @this {number} The item's index.
       * @param {unknown} error
       */
      function drop(error) {
        const advice = advise(error)
        if (advice) host.abort(error, advice)
        const [item, message] = [where(this, stageOf[this]), host.describe(error)]
        host.log(`${item} threw, so the item is null: ${message}`)
        host.threw(JSON.stringify({ item, error: message, kind: classify(error) }))
        finish(this, null)
      }

      /**
       * @param {number} index
       * @param {unknown} value
       */
      function finish(index, value) {
        results[index] = value
        if (--left === 0) resolve(results)
      }

      if (left === 0) resolve(results)
      for (const [index, item] of items.entries()) advance.call(index, item)
    })
  }

  /**
   * @param {unknown} prompt
   * @param {unknown} options
   */
  function agent(prompt, options = {}) {
    const isCommand = kindOf(prompt) === 'an object' && Object.hasOwn(Object(prompt), 'run')
    if (isCommand) {
      const [extra] = Object.keys(Object(prompt)).filter(key => key !== 'run')
      if (extra) host.refuse(`agent() takes \`${extra}\` among its options; write agent({ run }, { ${extra} })`)
      if (Object(prompt).run === undefined) host.refuse('agent(): run: expected a command, but got undefined')
    } else if (typeof prompt !== 'string' || !prompt.trim()) {
      host.refuse(`agent() takes a non-empty prompt string or { run: COMMAND }, but got ${kindOf(prompt)}`)
    }
    if (kindOf(options) !== 'an object') {
      host.refuse(`agent() takes an object of options after the prompt, but got ${kindOf(options)}`)
    }
    return host.call({ work: isCommand ? prompt : { prompt }, phase: currentPhase, options }, 'what agent() is given')
  }

  /**
   * @param {unknown} list
   * @param {unknown[]} extra
   */
  function parallel(list, ...extra) {
    const thunks = checkItems('parallel', list).map((thunk, index) => typeof thunk === 'function'
      ? thunk
      : host.refuse(`parallel() item ${index} is ${kindOf(thunk)}, not a function; write parallel(items.map(item => () => agent(...)))`))
    if (extra.length > 0) host.refuse('parallel() takes one array of functions and nothing else; set the width with --concurrency')
    return fanOut(thunks, [(/** @type {Function} */ thunk) => thunk()], index => `parallel() item ${index}`)
  }

  /**
   * @param {unknown} list
   * @param {unknown[]} steps
   */
  function pipeline(list, ...steps) {
    const form = 'write pipeline(items, (previous, item, index) => agent(...), ...)'
    const items = checkItems('pipeline', list)
    if (steps.length === 0) host.refuse(`pipeline() needs at least one stage function; ${form}`)
    const stages = steps.map((stage, index) => typeof stage === 'function'
      ? stage
      : host.refuse(`pipeline() stage ${index} is ${kindOf(stage)}, not a function; ${form}`))
    return fanOut(items, stages, (index, stage) => `stage ${stage} of pipeline() item ${index}`)
  }

  /** @param {unknown} title */
  function phase(title) {
    if (typeof title !== 'string' || !title.trim()) {
      return host.refuse(`phase() takes a non-empty title string, but got ${kindOf(title)}`)
    }
    currentPhase = title
    return host.phase(title)
  }

  /**
   * @param {unknown} message
   * @param {unknown[]} more
   */
  function log(message, ...more) {
    if (typeof message !== 'string') {
      host.refuse(`log() takes a string, but got ${kindOf(message)}; write log(JSON.stringify(value))`)
    }
    const shown = more.map(part => (typeof part === 'object' && !(part instanceof Error) ? JSON.stringify(part) : String(part)))
    host.log([message, ...shown].join(' '))
  }

  return { globals: { agent, parallel, pipeline, phase, log, args }, advise }
}
