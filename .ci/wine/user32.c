/* Stands in for user32.dll and gdi32.dll beside qdsh.exe. For tests only.
 *
 * qdsh imports them for the clipboard alone, and Wine's own load every font as a program starts. These are the functions
 * that crypt32.dll imports. Wine ends a program that calls any other, with the code 0x80000100. */
#include <stdarg.h>
#include <stdio.h>

__declspec(dllexport) const char *CharNextA(const char *text) { return *text ? text + 1 : text; }

__declspec(dllexport) int LoadStringW(void) { return 0; }

__declspec(dllexport) int wsprintfW(wchar_t *text, const wchar_t *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = _vsnwprintf(text, 1024, format, arguments);
    va_end(arguments);
    return length;
}
