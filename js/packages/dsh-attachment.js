// `@deepseek-ai/dsh-attachment`, as plugins import it.
import { codec, toBytes } from '../node/internal/codecs.js'
import { HarnessError } from './internal/errors.js'
import { providerOf } from './internal/service.js'
import { defined } from './internal/values.js'

export { brand as AttachmentId, brand as ImageVariantId } from './internal/values.js'

export class AttachmentError extends HarnessError {}

export class AttachmentStore extends providerOf('attachments') {}
export default AttachmentStore

/** Whether an image was refused for what it is, as opposed to a failure of the store. @param {any} error */
export const isImageAdmissionError = error => error instanceof Error && /^(TOO_MANY_IMAGES|(UNSUPPORTED_|INVALID_)?IMAGES?(_\w+)?)$/.test(Reflect.get(error, 'code'))

/** @param {any} error */
export const isAttachmentError = error => error instanceof AttachmentError || isImageAdmissionError(error) || /ATTACHMENT/.test(error?.code)

/** Saves images that came as base64. @param {any} store @param {{ data: string, mediaType: string, name?: string }[]} images */
export const admitEncodedImages = async (store, images) =>
  store.saveImages(
    images.map(({ data, mediaType, name }) => {
      const bytes = toBytes(data, 'base64')
      if (!data || codec('base64').decode(bytes) !== data) throw new AttachmentError('the image is not valid base64', 'INVALID_IMAGE_BASE64')
      return defined({ data: bytes, mediaType, name })
    }),
  )
