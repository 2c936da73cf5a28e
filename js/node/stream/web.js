import { ReadableStream, ReadableStreamDefaultReader } from '../../globals/streams/readable.js'
import { TextDecoderStream, TextEncoderStream, TransformStream } from '../../globals/streams/transform.js'
import { WritableStream } from '../../globals/streams/writable.js'

export default { ReadableStream, ReadableStreamDefaultReader, TextDecoderStream, TextEncoderStream, TransformStream, WritableStream }
