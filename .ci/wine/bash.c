/* Stands in for the bash of Git for Windows, which hangs at its first fork under Wine 8. For tests only.
 *
 * qdsh starts, reads and kills this like any Windows program. Under Wine it can also make Linux's system calls, so it
 * runs Linux's bash and relays its three streams and its exit code. A copy named cat.exe runs cat, and a build
 * with PROGRAM defined runs that. */
#include <windows.h>
#include <direct.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SYS_READ = 0, SYS_WRITE = 1, SYS_CLOSE = 3, SYS_DUP2 = 33, SYS_FORK = 57, SYS_EXECVE = 59, SYS_EXIT = 60,
       SYS_WAIT4 = 61, SYS_PIPE2 = 293 };
enum { INTERRUPTED = -4, CLOSE_ON_EXEC = 02000000 };

#ifndef PROGRAM
#define PROGRAM "/bin/${name%.*}"
#endif

/* Descriptor 3 closes when this program ends or is killed, and then bash's whole process group ends too. */
static char WATCHED_BASH[] = "( (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & ); name=${0##*/};"
                             "exec \"" PROGRAM "\" \"$@\" 3<&-";

/* stdin, stdout, stderr and that descriptor. */
static int pipes[4][2];

static INT64 linux_call(INT64 number, INT64 first, INT64 second, INT64 third) {
    INT64 result;
    do {
        register INT64 fourth __asm__("r10") = 0;
        __asm__ volatile("syscall"
                         : "=a"(result)
                         : "a"(number), "D"(first), "S"(second), "d"(third), "r"(fourth)
                         : "rcx", "r11", "memory");
    } while (result == INTERRUPTED);
    return result;
}

/* The length of the path separator at `text`, if there is one. In a script, qdsh writes a backslash as \x5c. */
static int separator(const char *text) {
    return !strncmp(text, "\\x5c", 4) ? 4 : *text == '/' || *text == '\\';
}

/* `wide` as UTF-8, with each Z:\a\b as /a/b. A path is taken to end at the next quote. */
static char *for_linux(const wchar_t *wide) {
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = malloc(size), *to = text;
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    BOOL in_path = FALSE;
    for (const char *from = text; *from;) {
        if (*from == '\'' || *from == '"' || !strncmp(from, "\\x2", 3)) in_path = FALSE;
        if (!strncmp(from, "Z:", 2) && separator(from + 2)) {
            in_path = TRUE;
            from += 2;
        } else if (in_path && separator(from)) {
            from += separator(from);
            *to++ = '/';
        } else {
            *to++ = *from++;
        }
    }
    *to = 0;
    return text;
}

static char *variable_for_linux(const wchar_t *wide) {
    char *variable = for_linux(wide);
    if (_strnicmp(variable, "PATH=", 5)) return variable;
    char *path = malloc(strlen(variable) + 64);
    sprintf(path, "PATH=%s:/usr/local/bin:/usr/bin:/bin", variable + 5);
    for (char *at = path; (at = strchr(at, ';'));) *at = ':';
    return path;
}

static DWORD WINAPI relay_input(void *unused) {
    char bytes[65536];
    DWORD count;
    while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes, sizeof bytes, &count, NULL) && count)
        if (linux_call(SYS_WRITE, pipes[0][1], (INT64)bytes, count) < 0) break;
    return linux_call(SYS_CLOSE, pipes[0][1], 0, 0);
}

static DWORD WINAPI relay_output(void *pipe) {
    HANDLE sink = GetStdHandle(pipe == pipes[1] ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
    char bytes[65536];
    DWORD written;
    for (INT64 count; (count = linux_call(SYS_READ, *(int *)pipe, (INT64)bytes, sizeof bytes)) > 0;)
        if (!WriteFile(sink, bytes, count, &written, NULL)) break;
    return linux_call(SYS_CLOSE, *(int *)pipe, 0, 0);
}

int wmain(int count, wchar_t **arguments, wchar_t **variables) {
    char *start[] = {"/usr/bin/env", "--default-signal", "-C", for_linux(_wgetcwd(NULL, 0)),
                     "/usr/bin/setsid", "/bin/sh", "-c", WATCHED_BASH};
    char **argv = memcpy(calloc(ARRAYSIZE(start) + count + 1, sizeof *argv), start, sizeof start);
    for (int n = 0; n < count; n++) argv[ARRAYSIZE(start) + n] = for_linux(arguments[n]);
    for (count = 0; variables[count];) count++;
    char **envp = calloc(count + 1, sizeof *envp);
    for (int n = 0; n < count; n++) envp[n] = variable_for_linux(variables[n]);

    for (int n = 0; n < 4; n++) linux_call(SYS_PIPE2, (INT64)pipes[n], CLOSE_ON_EXEC, 0);
    int ends_of_bash[] = {pipes[0][0], pipes[1][1], pipes[2][1], pipes[3][0]};
    INT64 pid = linux_call(SYS_FORK, 0, 0, 0);
    if (pid == 0) {
        for (int n = 0; n < 4; n++) linux_call(SYS_DUP2, ends_of_bash[n], n, 0);
        linux_call(SYS_EXECVE, (INT64)argv[0], (INT64)argv, (INT64)envp);
        linux_call(SYS_EXIT, 127, 0, 0);
    }
    for (int n = 0; n < 4; n++) linux_call(SYS_CLOSE, ends_of_bash[n], 0, 0);

    CreateThread(NULL, 0, relay_input, NULL, 0, NULL);
    HANDLE outputs[] = {CreateThread(NULL, 0, relay_output, pipes[1], 0, NULL),
                        CreateThread(NULL, 0, relay_output, pipes[2], 0, NULL)};
    int status;
    if (pid < 0 || linux_call(SYS_WAIT4, pid, (INT64)&status, 0) != pid) return 127;
    linux_call(SYS_CLOSE, pipes[3][1], 0, 0);
    WaitForMultipleObjects(2, outputs, TRUE, INFINITE);
    int signal = status & 0x7f;
    return signal ? 128 + signal : status >> 8;
}
