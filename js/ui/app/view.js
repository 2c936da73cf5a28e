// Views that follow their state, and the user's actions that change it.
import { render } from '../page/render.js'
import { pause } from './api.js'
import { showError } from './controls.js'

/** A quick action may be over before the second click of a pair, and another button may be in its place by then. */
const REPEAT_MS = 600

/** @type {Set<() => void>} */
const mounted = new Set()
/** @type {Set<string>} */
const busy = new Set()

/**
 * Shows `view` in `parent` until the signal aborts. Returns the function to call when its state has changed.
 * @param {Element} parent @param {AbortSignal} signal @param {() => import('../page/render.js').Content} view
 */
export function mount(parent, signal, view) {
  let isDrawing = false
  function draw() {
    if (signal.aborted) return
    // Removing a field fires its `blur` and `change` handlers in the middle of a render.
    if (isDrawing) return queueMicrotask(draw)
    isDrawing = true
    try {
      render(parent, view())
    } finally {
      isDrawing = false
    }
  }
  if (!signal.aborted) mounted.add(draw)
  signal.addEventListener('abort', () => mounted.delete(draw))
  draw()
  return draw
}

export const redraw = () => mounted.forEach(draw => draw())

/** @param {string} name */
export const isBusy = name => busy.has(name)

/**
 * Runs an action and shows its error, unless one of that name is under way or has only just been done.
 * @param {string} name @param {() => unknown} run @returns {Promise<boolean>} Whether it ran and succeeded.
 */
export async function act(name, run) {
  if (busy.has(name)) return false
  busy.add(name)
  const release = () => (busy.delete(name), redraw())
  const [soonest, running] = [pause(REPEAT_MS), new Promise(resolve => resolve(run()))]
  redraw()
  try {
    await running
  } catch (error) {
    showError(error)
    release()
    return false
  }
  redraw()
  soonest.then(release)
  return true
}
