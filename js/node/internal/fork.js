// The message channel of `child_process.fork`: lines of JSON over a local socket. The launcher passes on only three
// streams, so the child connects by itself, and proves that it is the child with a secret from its environment.
import native from 'qdsh:native'
import process, { WINDOWS } from '../process.js'
import { coded, unsupported } from './errors.js'

const net = native.load('node:net')

/** @param {any} socket @param {(line: string) => void} listener */
function onLines(socket, listener) {
  let rest = ''
  socket.setEncoding('utf8').on('error', () => socket.destroy()).on('data', (/** @type {string} */ text) => {
    const lines = text.split('\n')
    lines[0] = rest + lines[0]
    rest = lines.pop() ?? ''
    for (const line of lines) listener(line)
  })
}

/** Gives `target` its `send` and `disconnect`. Returns a function to call when the channel has closed. @param {any} target @param {any} output */
function equip(target, output) {
  target.connected = true
  target.send = (/** @type {unknown} */ message, /** @type {any[]} */ ...rest) => {
    const callback = typeof rest.at(-1) === 'function' ? rest.pop() : undefined
    if (rest[0]) throw unsupported('Sending a handle to another process')
    if (message === undefined) throw coded('ERR_MISSING_ARGS', 'The "message" argument must be specified')
    if (target.connected) return output.write(`${JSON.stringify(message)}\n`, callback)
    const closed = coded('ERR_IPC_CHANNEL_CLOSED', 'Channel closed', Error)
    process.nextTick(() => (callback ? callback(closed) : target.emit('error', closed)))
    return false
  }
  target.disconnect = () => void ((target.connected = false), output.end())
  return () => void ((target.connected = false), target.emit('disconnect'))
}

/** The parent's end. `env` goes into the child's environment, and `closed` settles after the last message. @param {any} child */
export function listenForChild(child) {
  const secret = native.randomUuid()
  // qdsh has no named pipes.
  const place = WINDOWS ? { host: '127.0.0.1', port: 0 } : { path: `${native.load('node:os').tmpdir()}/qdsh-${native.randomUuid().slice(-12)}.sock` }
  const outbox = new (native.load('node:stream').PassThrough)()
  const { promise: closed, resolve } = Promise.withResolvers()
  let isConnected = false
  const server = net.createServer((/** @type {any} */ socket) => {
    let isChild = false
    onLines(socket, line => {
      if (isChild) return void child.emit('message', JSON.parse(line))
      if (line !== secret) return void socket.destroy()
      isChild = isConnected = true
      server.close()
      outbox.pipe(socket.on('close', resolve))
    })
  })
  server.on('error', (/** @type {Error} */ error) => child.emit('error', error)).listen(place).unref()
  void closed.then(equip(child, outbox))
  const giveUp = () => void (isConnected || (server.close(), resolve(null)))
  return { env: { QDSH_CHANNEL: JSON.stringify({ ...place, port: server.address()?.port, secret }) }, closed, giveUp }
}

/** The child's end. As in Node, the channel keeps the script running only while something listens. */
export function connectToParent() {
  const { secret, ...place } = JSON.parse(process.env.QDSH_CHANNEL)
  delete process.env.QDSH_CHANNEL
  const socket = net.connect(place)
  /** What arrived before the script added a listener. @type {unknown[]} */
  const inbox = []
  let unsent = 0
  function update() {
    while (inbox.length > 0 && process.listenerCount('message') > 0) process.emit('message', inbox.shift())
    if (unsent + process.listenerCount('message') + process.listenerCount('disconnect') > 0) socket.ref()
    else socket.unref()
  }
  /** @param {string} line @param {Function} [callback] */
  function write(line, callback) {
    unsent++
    socket.ref()
    return socket.write(line, (/** @type {unknown} */ error) => (unsent--, update(), callback?.(error ?? null)))
  }
  write(`${secret}\n`)
  onLines(socket, line => (inbox.push(JSON.parse(line)), update()))
  socket.on('close', equip(process, { write, end: () => socket.end() }))
  for (const event of ['newListener', 'removeListener']) process.on(event, () => queueMicrotask(update))
}
