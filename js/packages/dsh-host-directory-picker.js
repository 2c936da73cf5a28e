// `@deepseek-ai/dsh-host-directory-picker`, as plugins import it.
import { CodeFirstError } from './internal/errors.js'
import { providerOf } from './internal/service.js'

export class DirectoryPicker extends providerOf('directoryPicker') {}
export default DirectoryPicker

export class DirectoryPickerError extends CodeFirstError {
  /** @param {string} code @param {string} path @param {string} message */
  constructor(code, path, message) {
    super(code, message)
    this.path = path
  }
}
