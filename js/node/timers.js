import * as timers from '../globals/timers.js'
import promises from './timers/promises.js'

export default { ...timers, promises }
