// Starts the page that `qdsh workflow show --html` prints.

import { h } from './dom.js'
import { formatDateTime } from './format.js'
import { noChoices, runView } from './run.js'
import { setLanguage, words } from './words.js'

/** @type {RunReport} */
const embeddedReport = JSON.parse(document.getElementById('report')?.textContent ?? '')
const reportChoices = noChoices()

function switchTheme() {
  const { style } = document.documentElement
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
  style.colorScheme = isDark ? 'light' : 'dark'
}

/** @param {string} language */
function showReport(language) {
  setLanguage(language)
  const savedAt = embeddedReport.status === 'running' && embeddedReport.attempts.at(-1)?.updatedAt
  const view = runView(embeddedReport, reportChoices, { besideTitle: savedAt ? h('span', 'muted', words.asOf(formatDateTime(savedAt))) : undefined })
  const other = h('button', 'quiet', words.otherLanguage)
  other.onclick = () => showReport(words.locale === 'en' ? 'zh' : 'en').focus()
  const theme = h('button', { className: 'quiet', title: words.theme, ariaLabel: words.theme, onclick: switchTheme }, '◐')
  document.title = `${embeddedReport.name} · ${words.status[embeddedReport.status]}`
  document.onkeydown = view.onKey
  document.body.replaceChildren(h('nav', {}, h('b', {}, 'qdsh'), other, theme), view.element)
  return other
}

showReport(navigator.language)
