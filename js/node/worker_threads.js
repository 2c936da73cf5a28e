// There is one thread. Packages read these to find that out.
import { MessageChannel, MessagePort } from '../globals/channel.js'

export default { MessageChannel, MessagePort, isMainThread: true, threadId: 0, parentPort: null, workerData: null }
