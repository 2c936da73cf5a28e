export { loose as default } from './internal/assert.js'
