import * as timers from '../web/timers.js'
import promises from './timers/promises.js'

export default { ...timers, promises }
