export { win32 as default } from '../internal/path.js'
