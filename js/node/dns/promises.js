import { lookup, resultOrder } from '../internal/net/lookup.js'

const CODES = `NODATA FORMERR SERVFAIL NOTFOUND NOTIMP REFUSED BADQUERY BADNAME BADFAMILY BADRESP CONNREFUSED TIMEOUT FILE NOMEM
  DESTRUCTION BADSTR BADFLAGS NONAME BADHINTS NOTINITIALIZED LOADIPHLPAPI ADDRGETNETWORKPARAMS CANCELLED`

export const codes = { ...Object.fromEntries(CODES.split(/\s+/).map(name => [name, `E${name}`])), EOF: 'EOF' }

export default { lookup, ...resultOrder, ...codes }
