import { ReadableStream, ReadableStreamDefaultReader } from '../../web/streams/readable.js'
import { TextDecoderStream, TextEncoderStream, TransformStream } from '../../web/streams/transform.js'
import { WritableStream } from '../../web/streams/writable.js'

export default { ReadableStream, ReadableStreamDefaultReader, TextDecoderStream, TextEncoderStream, TransformStream, WritableStream }
