// The `appReady` service, which tells the profile's app when every row has started.
import { onReady } from '../app.js'

export default class AppReady {
  /** @param {() => unknown} listener */
  onReady(listener) {
    return onReady(listener)
  }
}
