// The retry settings that a model adapter takes in its config.
import { MAX_TIMER_DELAY_MS } from '../dsh-timeout.js'
import Schema from '../schemastery.js'

const delay = (/** @type {number} */ usual) => Schema.number().with({ min: 1, max: MAX_TIMER_DELAY_MS, default: usual })
const mode = (/** @type {string} */ name) => Schema.const(name).with({ required: true })

const backoff = Schema.object({
  initialDelayMs: delay(500),
  maxDelayMs: delay(10_000),
  jitterRatio: Schema.number().with({ min: 0, max: 1, default: 0.1 }),
})

const normal = Schema.object({
  mode: mode('normal'),
  maxRetries: Schema.natural().with({ default: 5 }),
  retryableCodes: Schema.array(Schema.string()).with({ default: ['EMPTY_RESPONSE', 'RATE_LIMIT', 'SERVER', 'TIMEOUT', 'TRANSPORT'] }),
  backoff,
})
const always = Schema.object({ mode: mode('always'), backoff })

export const RetryPolicySchema = Schema.union([normal, always])

/**
 * Checks a policy, fills in its defaults and flattens it.
 * @param {any} config @param {string} [path] Where the policy is in the config, for messages.
 */
export function resolveRetryPolicy(config = { mode: 'normal' }, path = 'retryPolicy') {
  try {
    const [{ backoff: delays, ...policy }] = /** @type {any[]} */ (Schema.resolve(config, config.mode === 'always' ? always : normal))
    const unknown = [...Object.keys(policy).filter(key => !(key in normal.dict)), ...Object.keys(delays).filter(key => !(key in backoff.dict))]
    if (unknown.length > 0) throw new Error(`it has no setting named ${unknown[0]}`)
    if (delays.initialDelayMs > delays.maxDelayMs) throw new Error('initialDelayMs is above maxDelayMs')
    return Object.freeze({ ...(policy.mode === 'always' ? { mode: 'always' } : policy), ...delays })
  } catch (cause) {
    throw new Error(`${path}: ${/** @type {Error} */ (cause).message}`, { cause })
  }
}
