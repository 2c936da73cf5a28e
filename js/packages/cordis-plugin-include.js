// `@deepseek-ai/cordis-plugin-include`, as plugins import it.
export { Include, Include as default } from '../dsh/loader/include.js'
