// Preloaded into a controller, between it and its workspace: logs its calls, and fails it at a chosen durable write.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum { BRIEF_REFUSALS = 2 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;  // one call at a time, so that the log's order is the real one
static pid_t controller;
static char root[PATH_MAX], fault[16];
static int point, durable_writes, refusals;
static FILE *log_file;

// `how` is kill, full (for good), brief (full for a moment) or none. Children of the caller are left alone.
void arm(const char *folder, const char *log_path, const char *how, int at) {
    snprintf(root, sizeof root, "%s", folder);
    snprintf(fault, sizeof fault, "%s", how);
    log_file = fopen(log_path, "we");
    point = at;
    controller = getpid();
}

static int watched(const char *path) { return getpid() == controller && !strncmp(path, root, strlen(root)); }

static const char *path_of(int descriptor, char *path) {
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", descriptor);
    ssize_t length = getpid() == controller ? readlink(name, path, PATH_MAX - 1) : 0;
    path[length < 0 ? 0 : length] = 0;
    return path;
}

static void note(const char *call, const char *path, const char *source, const unsigned char *data, size_t size) {
    fprintf(log_file, "%s\t%s\t%s\t", call, path, source);
    for (size_t i = 0; i < size; i++) fputc(data[i] > ' ' && data[i] < 127 ? data[i] : ' ', log_file);
    fputc('\n', log_file);
    fflush(log_file);
}

static int has_room(int durable) {
    if (durable && ++durable_writes == point) {
        note("fault", "", "", NULL, 0);
        if (!strcmp(fault, "kill")) kill(controller, SIGKILL);
        refusals = strcmp(fault, "brief") ? INT_MAX : BRIEF_REFUSALS;
    }
    if (!refusals) return 1;
    refusals--;
    errno = ENOSPC;
    return 0;
}

#define PASS(name, durable, path, source, data, size, call) \
    if (!watched(path)) return call;                        \
    pthread_mutex_lock(&turn);                              \
    long result = has_room(durable) ? call : -1;            \
    int error = errno;                                      \
    if (result >= 0) note(name, path, source, data, size);  \
    pthread_mutex_unlock(&turn);                            \
    errno = error;                                          \
    return result

#define SYNC(call, name)                                       \
    int call(int descriptor) {                                 \
        char path[PATH_MAX];                                   \
        path_of(descriptor, path);                             \
        PASS(name, 1, path, "", NULL, 0, REAL(call)(descriptor)); \
    }

SYNC(fsync, "sync")
SYNC(fdatasync, "sync")
SYNC(syncfs, "syncfs")

int link(const char *from, const char *to) { PASS("link", 1, to, from, NULL, 0, REAL(link)(from, to)); }
int rename(const char *from, const char *to) { PASS("rename", 1, to, from, NULL, 0, REAL(rename)(from, to)); }
int symlink(const char *from, const char *to) { PASS("create", 0, to, "", NULL, 0, REAL(symlink)(from, to)); }
int mkdir(const char *path, mode_t mode) { PASS("mkdir", 0, path, "", NULL, 0, REAL(mkdir)(path, mode)); }

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    if (!(flags & O_CREAT) || !access(path, F_OK)) return REAL(open64)(path, flags, mode);
    PASS("create", 0, path, "", NULL, 0, REAL(open64)(path, flags, mode));
}

ssize_t write(int descriptor, const void *data, size_t size) {
    char path[PATH_MAX];
    // A line to the launcher is a job's folder, in quotes.
    if (!strncmp(path_of(descriptor, path), "pipe:", 5) && size > strlen(root) && watched((const char *)data + 1)) {
        pthread_mutex_lock(&turn);
        note("launch", "", "", data, size);
        pthread_mutex_unlock(&turn);
    }
    PASS("write", 0, path, "", NULL, 0, REAL(write)(descriptor, data, size));
}

// SQLite's way to write. The text of its pages tells which events a commit holds.
ssize_t pwrite64(int descriptor, const void *data, size_t size, off64_t offset) {
    char path[PATH_MAX];
    path_of(descriptor, path);
    PASS("write", 0, path, "", data, size, REAL(pwrite64)(descriptor, data, size, offset));
}
