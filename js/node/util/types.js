/** @param {unknown} value */
const tagOf = value => Object.prototype.toString.call(value).slice('[object '.length, -1)

const TAGS = [
  'Date', 'RegExp', 'Map', 'Set', 'WeakMap', 'WeakSet', 'Promise', 'ArrayBuffer', 'SharedArrayBuffer', 'DataView',
  'Int8Array', 'Int16Array', 'Int32Array', 'BigInt64Array', 'Float32Array', 'Float64Array',
  'Uint8Array', 'Uint8ClampedArray', 'Uint16Array', 'Uint32Array', 'BigUint64Array',
]

/** @type {Record<string, (value: unknown) => boolean>} */
const types = {
  isNativeError: value => tagOf(value) === 'Error',
  isAnyArrayBuffer: value => tagOf(value).endsWith('ArrayBuffer'),
  isArrayBufferView: ArrayBuffer.isView,
  isTypedArray: value => ArrayBuffer.isView(value) && !(value instanceof DataView),
  isAsyncFunction: value => /^Async(Generator)?Function$/.test(tagOf(value)),
  isGeneratorFunction: value => tagOf(value).endsWith('GeneratorFunction'),
  isBoxedPrimitive: value => [Number, String, Boolean, BigInt, Symbol].some(Kind => value instanceof Kind),
}
for (const tag of TAGS) types[`is${tag}`] = value => tagOf(value) === tag

export default types
