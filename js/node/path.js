export { paths as default } from './internal/path.js'
