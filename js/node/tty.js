// Plugins have no access to the terminal.
export default { isatty: () => false }
