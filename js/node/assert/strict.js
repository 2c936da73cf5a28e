export { strict as default } from '../internal/assert.js'
