// A model adapter that is not a language model. It reads the file that the prompt names, through the `read` tool
// and page by page, and reports the lines that match rules.mjs.

/** @import { Context } from '@deepseek-ai/cordis' */
/** @import { ContentBlock, GenerateOptions, StreamChunk } from '@deepseek-ai/dsh-llm' */
import { CallId, LlmAdapter, LlmError } from '@deepseek-ai/dsh-llm'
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
  const file = /^File: (.+)$/m.exec(textOf(messages[task]?.content ?? []))?.[1]
  if (!file) throw new LlmError('the offline rules can only audit a file, named in a line "File: PATH"', 'INVALID_REQUEST')

  /** @type {(name: string, args: object) => ContentBlock} */
  const call = (name, args) => ({ type: 'tool-call', id: CallId(`call-${messages.length}`), name, arguments: JSON.stringify(args) })

  const results = messages.slice(task).flatMap(message => message.content).filter(block => block.type === 'tool-result')
  const failed = results.find(result => result.isError)
  if (failed) throw new LlmError(textOf(failed.content), 'TOOL_FAILED')

  const pages = results.map(result => textOf(result.content))
  const offset = pages.length === 0 ? '1' : /^\(Showing .* Use offset=(\d+) to continue\.\)$/m.exec(pages[pages.length - 1])?.[1]
  if (offset) return call('read', { file_path: file, offset: Number(offset) })

  const lines = [...pages.join('\n').matchAll(/^(\d+): (.*)/gm)].map(([, line, text]) => ({ line: Number(line), text }))
  const found = findings(lines)
  if (tools.some(tool => tool.name === 'structured_output')) return call('structured_output', { findings: found })
  return { type: 'text', text: found.map(({ line, summary }) => `${file}:${line}: ${summary}`).join('\n') || 'No rule matches.' }
}

/** @param {ContentBlock[]} blocks */
const textOf = blocks => blocks.map(block => (block.type === 'text' ? block.text : '')).join('\n')
