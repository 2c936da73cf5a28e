import { card, h } from './dom.js'
import { captionOf, formatDuration, toneOf } from './format.js'
import { render } from './render.js'
import { words } from './words.js'

const AXIS_HEIGHT = 22
const PLOT_HEIGHT = 240
const TALLEST_LANE = 18
/** Failures are often quick, so they are drawn wider than they were, and on top. */
const NARROWEST_FAILURE = 4
const TICK_SPACING = 70
const TICK_STEPS = [0.01, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400].map(seconds => seconds * 1000)

/**
 * Gives each agent that started the first lane that is free. The pauses between attempts are cut out.
 * @param {RunReport} report
 */
function layOut({ attempts, agents }) {
  let length = 0
  const spans = attempts.map(({ startedAt, updatedAt }) => {
    const from = length
    length += updatedAt - startedAt
    return { from, to: length, shift: from - startedAt }
  })
  const bars = agents.flatMap(agent => {
    const span = spans[agent.attempt - 1]
    if (agent.startedAt === null || !span) return []
    return { agent, lane: 0, from: agent.startedAt + span.shift, to: agent.endedAt === null ? span.to : agent.endedAt + span.shift }
  })
  /** @type {number[]} */
  const busyUntil = []
  for (const bar of bars.sort((a, b) => a.from - b.from)) {
    const free = busyUntil.findIndex(until => until <= bar.from)
    bar.lane = free < 0 ? busyUntil.length : free
    busyUntil[bar.lane] = bar.to
  }
  const laneHeight = Math.min(TALLEST_LANE, PLOT_HEIGHT / busyUntil.length)
  return { bars, spans, length: Math.max(length, 1), lanes: busyUntil.length, laneHeight }
}

/** @param {HTMLCanvasElement} canvas @param {ReturnType<typeof layOut>} layout @param {RunState} state */
function paintTimeline(canvas, { bars, spans, length, lanes, laneHeight }, { matches, selected }) {
  const context = canvas.getContext('2d')
  const [width, plotHeight] = [canvas.clientWidth, Math.round(lanes * laneHeight)]
  if (!context || width === 0) return
  canvas.style.height = `${plotHeight + AXIS_HEIGHT}px`
  canvas.width = width * devicePixelRatio
  canvas.height = (plotHeight + AXIS_HEIGHT) * devicePixelRatio
  context.scale(devicePixelRatio, devicePixelRatio)
  // A canvas does not understand `light-dark()`, so the style sheet resolves each colour.
  /** @param {string} name */
  const colour = name => {
    canvas.style.color = `var(--${name})`
    return getComputedStyle(canvas).color
  }
  const scale = width / length

  const [rule, muted] = [colour('rule'), colour('muted')]
  const step = TICK_STEPS.find(step => step * scale >= TICK_SPACING) ?? length
  context.font = '11px system-ui, sans-serif'
  for (let at = 0; at * scale < width - TICK_SPACING / 2; at += step) {
    context.fillStyle = rule
    context.fillRect(Math.round(at * scale), 0, 1, plotHeight + AXIS_HEIGHT)
    context.fillStyle = muted
    context.fillText(at === 0 ? '0' : formatDuration(at), at * scale + 5, plotHeight + AXIS_HEIGHT - 4)
  }

  const gap = laneHeight > 6 ? 2 : 0
  /** @param {typeof bars[number]} bar @returns {[number, number, number, number]} */
  const box = ({ agent, from, to, lane }) => {
    const least = agent.status === 'failed' ? NARROWEST_FAILURE : 1
    return [from * scale, lane * laneHeight, Math.max(least, (to - from) * scale - 1), Math.max(1, laneHeight - gap)]
  }
  const tones = [...Map.groupBy(bars, bar => toneOf(bar.agent))]
  for (const [tone, group] of tones.sort(([a], [b]) => Number(a === 'failed') - Number(b === 'failed'))) {
    context.fillStyle = colour(tone)
    for (const bar of group) {
      context.globalAlpha = matches.has(bar.agent) ? 1 : 0.15
      context.fillRect(...box(bar))
    }
  }
  context.globalAlpha = 1
  context.fillStyle = context.strokeStyle = colour('ink')
  for (const { from } of spans.slice(1)) context.fillRect(from * scale - 1, 0, 1, plotHeight + 6)
  const chosen = bars.find(bar => bar.agent === selected)
  context.lineWidth = 2
  if (chosen) context.strokeRect(...box(chosen))
}

/** When each agent ran. It is a canvas, to stay smooth; the list has the same facts as text. @param {RunActions} actions @returns {View} */
export function timelineView(actions) {
  const canvas = h('canvas', { role: 'img', ariaLabel: words.timeline })
  const note = h('p', 'muted note')
  const element = card(words.timeline, note, canvas)
  let repaint = () => {}
  new ResizeObserver(() => requestAnimationFrame(() => repaint())).observe(canvas)
  // The style sheet gives the canvas a transition that only a change of theme starts.
  canvas.ontransitionend = () => repaint()
  return {
    element,
    update(state) {
      const layout = layOut(state.report)
      /** @param {MouseEvent} event */
      const agentAt = ({ offsetX, offsetY }) => {
        const [lane, perPixel] = [Math.floor(offsetY / layout.laneHeight), layout.length / canvas.clientWidth]
        const near = layout.bars.filter(bar => bar.lane === lane && bar.from <= offsetX * perPixel && (offsetX - NARROWEST_FAILURE) * perPixel <= bar.to)
        return (near.find(bar => bar.agent.status === 'failed') ?? near.at(-1))?.agent
      }
      element.hidden = layout.bars.length === 0
      render(note, words.atOnce(layout.lanes))
      canvas.onclick = event => actions.select(agentAt(event))
      canvas.onmousemove = event => {
        const agent = agentAt(event)
        canvas.title = agent ? captionOf(agent) : ''
      }
      repaint = () => paintTimeline(canvas, layout, state)
      repaint()
    },
  }
}
