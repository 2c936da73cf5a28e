// What a line in a session's message box does.
import { send, sendSlow } from './api.js'
import { allCommands, isCommand, listReport, ownCommand } from './commands.js'
import { startAfresh } from './draft.js'
import { askForTitle, askToDelete, fork, rename } from './manage.js'
import { searchSessions } from './sidebar.js'
import { text } from './text.js'
import { unsentIn } from './unsent.js'

/**
 * @param {string} id
 * @param {() => { state?: SessionState, menu?: Menu }} current
 * @param {(...entries: Entry[]) => void} show Adds to the transcript what is not in the log.
 */
export function sessionCommands(id, current, show) {
  const [path, unsent] = [`sessions/${id}`, unsentIn(id)]
  /** @type {string[]} What the server remarked on the latest message, such as a file that it did not find. */
  let notes = []
  /** @param {string} line @param {CommandReport} shown */
  const report = (line, shown) => show({ kind: 'user', text: line }, shown)

  /** @type {import('./commands.js').OwnCommands} */
  const own = {
    help: () => report('/help', { kind: 'help', commands: list() }),
    new: () => startAfresh(current().state),
    resume: searchSessions,
    model: name => (name ? send('POST', path, { model: name }) : report('/model', listReport(current().menu?.choices?.models ?? [], current().state?.model))),
    preset(name) {
      if (name) throw new Error(text().presetFixed)
      report('/preset', listReport(current().menu?.presets.map(preset => preset.id) ?? [], current().state?.preset))
    },
    fork: () => fork(id),
    rename: title => (title ? rename(id, title) : askForTitle(id)),
    delete: () => askToDelete(id),
  }
  const list = () => allCommands(own, current().menu)

  /** @param {string} line @param {Entered} [entered] Unknown if the page slept through it. */
  function showOutcome(line, entered) {
    if (entered?.kind === 'sent') notes = entered.notes
    else if (entered && entered.kind !== 'ran') report(line, entered)
  }

  /** @param {string} line */
  function enter(line) {
    notes = []
    if (!isCommand(line)) return unsent.send(line, async () => showOutcome(line, await send('POST', path, { send: line })))
    unsent.run(line, ownCommand(own, line) ?? (async () => showOutcome(line, await sendSlow(path, { send: line }))))
  }

  return { list, enter, showOutcome, notes: () => notes }
}
