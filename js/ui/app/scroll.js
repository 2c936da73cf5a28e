// Keeps the end of a growing list in view, until the user scrolls up.

const NEAR_END_PX = 40

/** @param {HTMLElement} scroller @param {AbortSignal} signal */
export function keepAtEnd(scroller, signal) {
  let [isFollowing, lastTop] = [true, 0]

  // Only movement counts. Distance alone would not do, since it also grows when the list gets less room.
  function notePosition() {
    const below = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight
    if (scroller.scrollTop < lastTop && below > 1) isFollowing = false
    else if (scroller.scrollTop > lastTop && below < NEAR_END_PX) isFollowing = true
    lastTop = scroller.scrollTop
  }

  function follow() {
    if (isFollowing) scroller.scrollTop = scroller.scrollHeight
    lastTop = scroller.scrollTop
  }

  const resizes = new ResizeObserver(follow)
  resizes.observe(scroller)
  signal.addEventListener('abort', () => resizes.disconnect())
  scroller.addEventListener('scroll', notePosition)
  return { follow, notePosition, jump: () => ((isFollowing = true), follow()) }
}
