// What keeps a run from completing: its error, and its failures by cause.
import { groupCauses, totalCount } from './causes.js'
import { h } from './dom.js'
import { formatCount, formatLimit, plainError } from './format.js'
import { el } from './render.js'
import { copyOf, sectionView } from './section.js'
import { words } from './words.js'

/** Further causes are folded away, and past the second number only counted. */
const [CAUSES_OPEN, CAUSES_LISTED] = [6, 100]

/** @param {number} count @param {string} text */
const countedText = (count, text) => [el('b', {}, formatCount(count)), el('span', {}, plainError(text))]

/** @param {CauseGroup} group */
const causeRow = ({ cause, text, count }) => el('p', { key: cause, className: 'cause' }, countedText(count, text))

/**
 * The counts in view add up to that in the title.
 * @param {string} title @param {{ error: string, count: number }[]} errors @param {(group: CauseGroup) => Drawable} row
 */
function causeList(title, errors, row = causeRow) {
  const groups = groupCauses(errors)
  const [open, folded, unlisted] = [groups.slice(0, CAUSES_OPEN), groups.slice(CAUSES_OPEN), groups.slice(CAUSES_LISTED)]
  return groups.length > 0 && el('div', 'causes',
    el('h2', {}, `${title} (${formatCount(totalCount(groups))})`),
    open.map(row),
    folded.length > 0 && el('details', {},
      el('summary', 'cause', countedText(totalCount(folded), words.otherCauses(formatCount(folded.length)))),
      groups.slice(CAUSES_OPEN, CAUSES_LISTED).map(row),
      unlisted.length > 0 && el('p', 'cause', countedText(totalCount(unlisted), words.otherCauses(formatCount(unlisted.length))))))
}

/** The status already says that a run was interrupted. @param {RunReport} report */
function endingOf({ status, error, limits, resumeLimits }) {
  const reached = /** @type {LimitName[]} */ (Object.keys(limits)).filter(name => resumeLimits[name] !== null)
  if (reached.length > 0) return reached.map(name => words.reached(words.limits[name], formatLimit(name, limits[name] ?? 0))).join('\n')
  return status === 'interrupted' ? null : error && plainError(error)
}

/** @param {RunActions} actions */
export function troubleView(actions) {
  return sectionView(h('section', 'card trouble'), ({ report, filter }) => {
    const { resume, agents, throws } = report
    const ending = endingOf(report)
    /** @param {CauseGroup} group */
    const causeButton = ({ cause, text, count }) => {
      const onclick = () => actions.filter({ text: '', status: null, cause: cause === filter.cause ? null : cause })
      return el('button', { key: cause, className: 'cause', title: plainError(text), ariaPressed: String(cause === filter.cause), onclick }, countedText(count, text))
    }
    return [
      ending && el('pre', 'error', ending),
      causeList(words.causes, agents.flatMap(({ status, error }) => (status === 'failed' ? { error: error ?? '', count: 1 } : [])), causeButton),
      causeList(words.failedItems, throws.filter(group => !group.deliberate)),
      causeList(words.droppedItems, throws.filter(group => group.deliberate)),
      resume && el('p', 'resume', el('span', 'muted', words.resume), el('code', {}, resume), copyOf(resume)),
    ]
  })
}
