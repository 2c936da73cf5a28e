export { posix as default } from './internal/path.js'
