import { copyButton, h } from './dom.js'
import { plainOutput } from './format.js'
import { words } from './words.js'

/** Within this many pixels of its end, the log counts as scrolled to the end. */
const LOG_END_SLACK = 8

/** The script's log. New lines are appended, and it follows them unless the reader has scrolled up. @returns {View} */
export function logView() {
  const lines = h('div', { className: 'value text log', role: 'log', ariaLabel: words.log, tabIndex: 0 })
  const element = h('section', 'card', h('div', 'line spread', h('h2', {}, words.log), copyButton(() => lines.textContent ?? '')), lines)
  let [attempt, drawn, follows] = [0, 0, true]
  const follow = () => void (follows && (lines.scrollTop = lines.scrollHeight))
  lines.onscroll = () => (follows = lines.scrollHeight - lines.scrollTop - lines.clientHeight < LOG_END_SLACK)
  new ResizeObserver(follow).observe(lines)
  return {
    element,
    update({ report: { logs, attempts } }) {
      // Each attempt logs everything again.
      if (attempt !== attempts.length) {
        lines.replaceChildren()
        ;[attempt, drawn, follows] = [attempts.length, 0, true]
      }
      element.hidden = logs.length === 0
      if (logs.length === drawn) return
      lines.append(h('div', {}, logs.slice(drawn).map(line => `${plainOutput(line.text)}\n`).join('')))
      drawn = logs.length
      follow()
    },
  }
}
