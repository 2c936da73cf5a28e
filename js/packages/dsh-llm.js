// `@deepseek-ai/dsh-llm`: the base class of model adapters, and message constructors.

import { loopRequests } from '../dsh/streams.js'
import process from '../node/process.js'
import { deepFreeze } from './dsh-util-values.js'
import { HarnessError, LlmError } from './internal/errors.js'
import { brand } from './internal/values.js'

export { BlockAssembler } from '../dsh/assembler.js'
export { assertNever } from './dsh-util-values.js'
export { HarnessError, LlmError, deepFreeze }
export { brand as CallId, brand as LlmAttemptId, brand as MessageId, brand as ProviderRequestId, brand as ReasoningEffortId, brand as ToolCallId }
export { RetryPolicySchema, resolveRetryPolicy } from './internal/retry-policy.js'

export const ACCOUNT_QUOTA_EXCEEDED_CODE = 'ACCOUNT_QUOTA'
export const CONTEXT_WINDOW_EXCEEDED_CODE = 'CONTEXT_WINDOW_EXCEEDED'
export const EMPTY_RESPONSE_CODE = 'EMPTY_RESPONSE'
export const INVALID_CREDENTIAL_CODE = 'INVALID_CREDENTIAL'
export const QUOTA_EXCEEDED_CODE = 'QUOTA'
export const CONTEXT_SUMMARY_MAX_CHARS = 120

/** A subclass must implement `stream`. The other methods have defaults. */
export class LlmAdapter {
  /** @param {string} provider */
  providerInfo(provider) {
    return { id: provider, name: provider }
  }

  providerRetryPolicy() {}

  async listModels() {
    return []
  }

  /** @param {string} provider @param {string} model @param {unknown} [_signal] */
  async resolveModel(provider, model, _signal) {
    return { provider, id: model, name: model }
  }

  /** @param {string} provider @param {string} model @param {unknown} [signal] */
  async prepareCall(provider, model, signal) {
    return { model: await this.resolveModel(provider, model, signal), stream: this.stream.bind(this) }
  }

  /** @param {unknown} _options @returns {AsyncIterable<unknown>} */
  stream(_options) {
    throw new TypeError(`${this.constructor.name} extends LlmAdapter but has no stream method`)
  }
}

export const APP_IDENTITY = Object.freeze({ product: 'qdsh', version: process.versions.qdsh })

/** @param {{ product: string, version: string, url?: string }} [identity] */
export function userAgent({ product, version, url } = APP_IDENTITY) {
  return `${product}/${version}${url ? ` (+${url})` : ''}`
}

/** @param {Parameters<typeof userAgent>[0]} [identity] */
export const attributionHeaders = identity => ({ 'user-agent': userAgent(identity) })

/** @param {string} raw */
export function normalizeApiKey(raw) {
  const value = raw.trim()
  if (/^[!-~]+$/.test(value)) return { ok: true, value }
  return { ok: false, reason: value === '' ? 'empty' : 'illegalCharacters' }
}

/** @param {string} raw @param {string} owner @param {string} variable */
export function assertUsableApiKey(raw, owner, variable) {
  const { value, reason } = normalizeApiKey(raw)
  if (value) return value
  const fault = reason === 'empty' ? 'is empty' : 'has spaces or characters outside ASCII'
  throw new LlmError(`${owner}: the key in ${variable} ${fault}; set it to the key alone`, INVALID_CREDENTIAL_CODE)
}

/** @param {object} message */
export const freezeMessage = message => deepFreeze(JSON.parse(JSON.stringify(message)))

/** @param {object} fields */
export const createMessage = fields => freezeMessage({ ...fields, id: /** @type {any} */ (globalThis).crypto.randomUUID() })

/** @param {object} fields */
export const createUserMessage = fields => createMessage({ ...fields, role: 'user' })

/** @param {{ content: unknown[], source: object }} fields */
export const createAssistantMessage = ({ content, source }) =>
  createMessage({ role: 'assistant', content, source: { ...source, kind: 'model' } })

/** @param {{ callId: string, content: unknown[], isError: boolean }} result */
export const createToolResultMessage = ({ callId, content, isError }) =>
  createUserMessage({ content: [{ type: 'tool-result', toolCallId: callId, content, isError }], source: { kind: 'tool', callId } })

/** @param {string} summary */
export const boundContextSummary = summary =>
  summary.length > CONTEXT_SUMMARY_MAX_CHARS ? `${summary.slice(0, CONTEXT_SUMMARY_MAX_CHARS - 1)}…` : summary

/** @param {{ type: string, content?: any[] }[]} blocks @returns {boolean} */
export const contentHasImage = blocks => blocks.some(block => block.type === 'image' || contentHasImage(block.content ?? []))

/** @param {{ type: string }[]} blocks */
export const contentHasFile = blocks => blocks.some(block => block.type === 'file')

/** Whether a chunk carries some of the model's output. @param {Record<string, any>} chunk */
export const isTokenDelta = chunk => chunk.type.endsWith('-delta') && Boolean(chunk.text || chunk.argumentsDelta || chunk.name)

/** @param {Record<string, unknown>} one @param {Record<string, unknown>} other */
export const callConfigEquals = (one, other) =>
  ['provider', 'model', 'reasoningEffort', 'temperature', 'maxTokens', 'stop'].every(
    key => JSON.stringify(one[key]) === JSON.stringify(other[key]),
  )

/** @template {object} T @param {T} request */
export function markAgentLoopRequest(request) {
  loopRequests.add(request)
  return request
}

/** @param {object} request */
export const isAgentLoopRequest = request => loopRequests.has(request)

/** @param {unknown} error */
export const isHarnessError = error => error instanceof HarnessError

/** The message of an error, followed by those of its causes. @param {unknown} error */
export function errorChain(error) {
  const links = new Set([error])
  for (const link of links) if (link instanceof Error && link.cause != null) links.add(link.cause)
  return [...links].map(link => (link instanceof Error ? link.message : String(link))).join(': ')
}

/** Whether a provider's error text says that the request was too long for the model. @param {string} detail */
export const isContextWindowExceededError = detail =>
  [
    /context (length|window|size) (limit )?(exceed|overflow)/,
    /max(imum)? (\w+ )?context (length|window|size)/,
    /(too (long|large) for|exceed\w*|(longer|larger) than) (\S+ ){0,3}context\b(?! deadline)/,
    /(input|prompt|request) (is )?too (long|large) for (the|this) model/,
  ].some(pattern => pattern.test(wordsOf(detail)))

/** Whether a provider's error text says that money or quota ran out, which waiting does not mend. @param {string} detail */
export const isQuotaExceededError = detail =>
  [
    /(insufficient|out of) (quota|balance|credit|budget)/,
    /(quota|usage limit|balance|credits?) (exceeded|exhausted|reached|depleted)/,
    /exceed\w* (\w+ ){0,2}quota/,
  ].some(pattern => pattern.test(wordsOf(detail)))

/** Codes such as `insufficient_quota` read as the same words. @param {string} text */
const wordsOf = text => text.toLowerCase().replace(/[\s_-]+/g, ' ')
