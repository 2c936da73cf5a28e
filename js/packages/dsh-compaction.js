// `@deepseek-ai/dsh-compaction`, as plugins import it.
import { CodeFirstError } from './internal/errors.js'
import { providerOf } from './internal/service.js'
import { defined } from './internal/values.js'

export { brand as CompactionId } from './internal/values.js'

export class CompactionEngine extends providerOf('compaction') {}
export default CompactionEngine

export class ManualCompactionError extends CodeFirstError {}

/** The `source` of a summary's message. @param {string} compactionId @param {string} [sourceCommandId] */
export const compactCheckpointSource = (compactionId, sourceCommandId) =>
  Object.freeze(defined({ kind: 'plugin', plugin: 'compact', compactionId, sourceCommandId }))

/** @param {{ kind: string, plugin?: string }} source */
export const isCompactCheckpointSource = ({ kind, plugin }) => kind === 'plugin' && plugin === 'compact'

/** Whether a cut, `offset` messages after the event `seq`, separates no call from its result. @type {(session: any, seq: number, offset: number) => boolean} */
function isBalanced({ surface: { nodes }, events }, seq, offset) {
  if (!nodes.includes(seq)) throw new RangeError(`the model does not see event ${seq}`)
  let open = 0
  for (const node of nodes.slice(0, nodes.indexOf(seq) + offset)) {
    const { type, data } = events[node]
    if (type === 'tool/result') open -= 1
    if (type === 'assistant/message') open += data.message.content.filter((/** @type {any} */ block) => block.type === 'tool-call').length
  }
  return open === 0
}

/** @type {(session: unknown, seq: number) => boolean} */
export const toolPairingBalancedBefore = (session, seq) => isBalanced(session, seq, 0)
/** @type {(session: unknown, seq: number) => boolean} */
export const toolPairingBalancedAfter = (session, seq) => isBalanced(session, seq, 1)
