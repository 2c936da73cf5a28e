// The `appExit` service, which is a function. It exists only where a plugin is the profile's app.
import { exit } from '../app.js'

export default function AppExit() {
  return (/** @type {number} */ code) => exit(code)
}
