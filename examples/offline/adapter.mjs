// A model adapter that is not a language model. It reads the file that the prompt names, through the `read` tool
// and page by page. Asked to migrate or fix the file, it applies rewrites.mjs through the `edit` tool, and if that
// is sent back, does it again without the risky rewrites. Otherwise it reports the lines that match rules.mjs,
// and of a diff only the added ones. Asked to refute a claim, it checks that a rule matches the line.

/** @import { Context } from '@deepseek-ai/cordis' */
/** @import { ContentBlock, GenerateOptions, StreamChunk } from '@deepseek-ai/dsh-llm' */
import { CallId, LlmAdapter, LlmError } from '@deepseek-ai/dsh-llm'
import { rewrite } from './rewrites.mjs'
import { findings } from './rules.mjs'

export const name = 'offline'
export const inject = ['llm']

/** @param {Context} ctx */
export function apply(ctx) {
  ctx.llm.registerAdapter(['offline'], new Rules())
}

class Rules extends LlmAdapter {
  /** @param {GenerateOptions} request @returns {AsyncIterable<StreamChunk>} */
  async *stream(request) {
    const block = nextBlock(request)
    yield { type: 'block-start', index: 0, blockType: block.type }
    yield { type: 'block-end', index: 0, block }
    yield { type: 'finish', reason: { kind: block.type === 'tool-call' ? 'tool-calls' : 'stop' } }
  }
}

/** Stateless, like a model: each reply is computed from the conversation. @param {GenerateOptions} request @returns {ContentBlock} */
function nextBlock({ messages, tools = [] }) {
  const task = messages.findLastIndex(message => message.source.kind === 'user')
  const prompt = textOf(messages[task]?.content ?? [])
  const file = /^File: (.+)$/m.exec(prompt)?.[1]
  if (!file) throw new LlmError('the offline rules can only work on a file, named in a line "File: PATH"', 'INVALID_REQUEST')

  /** @type {(name: string, args: object) => ContentBlock} */
  const call = (name, args) => ({ type: 'tool-call', id: CallId(`call-${messages.length}`), name, arguments: JSON.stringify(args) })

  const sentBack = messages.findLastIndex(message => textOf(message.content).includes('Your answer was not accepted'))
  const current = readingIn(messages.slice(Math.max(task, sentBack)))
  if (current.next) return call('read', { file_path: file, offset: current.next })

  if (/^(Migrate|Fix) /.test(prompt)) {
    const reported = [...prompt.matchAll(/[:(](\d+)[:,]/g)].map(([, line]) => Number(line))
    const options = { only: prompt.startsWith('Fix') ? reported : undefined, cautious: sentBack > task }
    const { text, summary } = rewrite(file, readingIn(messages.slice(task)).lines, options)
    const before = current.lines.map(line => line.text).join('\n')
    if (current.isEdited || text === before) return { type: 'text', text: summary }
    return call('edit', { file_path: file, old_string: before, new_string: text })
  }

  const added = /^@@ /m.test(prompt) && new Set(prompt.match(/(?<=^\+).*/gm))
  const found = findings(current.lines.filter(({ text }) => !added || added.has(text)))
  const claimed = /^Claim about line (\d+):/m.exec(prompt)?.[1]
  if (claimed) return call('structured_output', { real: found.some(({ line }) => line === Number(claimed)) })
  if (tools.some(tool => tool.name === 'structured_output')) return call('structured_output', { findings: found })
  return { type: 'text', text: found.map(({ line, summary }) => `${file}:${line}: ${summary}`).join('\n') || 'No rule matches.' }
}

/** The first reading of the file in `messages`. `next` is the line to go on from, or 0. @param {GenerateOptions['messages']} messages */
function readingIn(messages) {
  const results = messages.flatMap(message => message.content).filter(block => block.type === 'tool-result')
  const failed = results.find(result => result.isError)
  if (failed) throw new LlmError(textOf(failed.content), 'TOOL_FAILED')

  /** @type {string[]} */
  const pages = []
  let next = 1
  while (next && pages.length < results.length) {
    const page = textOf(results[pages.length].content)
    next = Number(/^\(Showing .* Use offset=(\d+) to continue\.\)$/m.exec(page)?.[1] ?? 0)
    pages.push(page)
  }
  const lines = [...pages.join('\n').matchAll(/^(\d+): (.*)/gm)].map(([, line, text]) => ({ line: Number(line), text }))
  return { lines, next, isEdited: results.length > pages.length }
}

/** @param {ContentBlock[]} blocks */
const textOf = blocks => blocks.map(block => (block.type === 'text' ? block.text : '')).join('\n')
