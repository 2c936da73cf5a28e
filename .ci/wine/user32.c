/* Stands in for user32.dll and gdi32.dll beside qdsh.exe. For tests only.
 *
 * qdsh imports them for the clipboard alone, and Wine's own load every font as a program starts. Wine ends a program
 * that calls a function which is missing here. */

/* crypt32.dll calls this as it loads. */
__declspec(dllexport) int LoadStringW(void) { return 0; }
