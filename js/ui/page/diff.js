import { h } from './dom.js'

const HUNK_HEADER = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/

/** @param {string} diff In the unified format, of any number of files. */
export function diffView(diff) {
  // A removed line can look like a file's header, so each hunk's lines are counted down.
  let [oldLeft, newLeft] = [0, 0]
  /** @param {string} line */
  function classOf(line) {
    const header = HUNK_HEADER.exec(line)
    if (header) [oldLeft, newLeft] = [Number(header[1] ?? 1), Number(header[2] ?? 1)]
    if (header || line[0] === '\\') return 'hunk'
    if (oldLeft + newLeft <= 0) return 'file-header'
    if (line[0] !== '+') oldLeft--
    if (line[0] !== '-') newLeft--
    return line[0] === '+' ? 'added' : line[0] === '-' ? 'removed' : ''
  }
  return h('pre', 'diff', ...diff.trimEnd().split('\n').map(line => h('span', classOf(line), line)))
}
