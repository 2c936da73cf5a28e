// The `attachments` service.
import { call } from '../../host/methods.js'

/** @typedef {{ data: Uint8Array, mediaType: string, name?: string }} Input */

/** QuickJS has the base64 methods that TypeScript's library lacks. @type {any} */
const Bytes = Uint8Array

/** @param {Input} input */
const inputToRust = ({ data, mediaType }) => [Bytes.prototype.toBase64.call(data), mediaType]

export default class Attachments {
  imageLimits = Object.freeze(call('attachments.limits'))

  /** @param {Input} input */
  async validateImage(input) {
    call('attachments.validate', inputToRust(input))
  }

  /** @param {Input} input */
  async saveImage(input) {
    const { data: _, ...ref } = call('attachments.save', inputToRust(input))
    return { ...ref, ...(input.name && { name: input.name }) }
  }

  /** @param {Input[]} inputs Nothing is saved unless all of them are valid. */
  async saveImages(inputs) {
    await Promise.all(inputs.map(input => this.validateImage(input)))
    return Promise.all(inputs.map(input => this.saveImage(input)))
  }

  /** @param {{ attachmentId: string, data?: string }} ref A reference taken from a session message already has `data`. */
  async readImage(ref) {
    return { ref, data: Bytes.fromBase64(ref.data ?? call('attachments.load', ref.attachmentId).data) }
  }

  /**
   * Images are not resized, so one that exceeds the policy is refused.
   * @param {{ attachmentId: string, mediaType: string, width: number, height: number }} ref
   * @param {{ maxPixels: number, maxBytes: number }} policy
   */
  async readImageRequest(ref, { maxPixels, maxBytes }) {
    const [{ data }, { attachmentId, mediaType, width, height }] = [await this.readImage(ref), ref]
    if (width * height > maxPixels || data.length > maxBytes) {
      const message = `the image has ${width}x${height} pixels and ${data.length} bytes, and the model takes ${maxPixels} pixels and ${maxBytes} bytes; make it smaller`
      throw Object.assign(new Error(message), { code: 'IMAGE_TOO_LARGE' })
    }
    return { variantId: attachmentId, attachment: ref, data, mediaType, bytes: data.length, width, height }
  }
}
