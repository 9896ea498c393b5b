// Loaded before the C library, it counts the calls that change a disk, and spoils them from number
// FAULT_AT on. FAULT is `kill`, `full` or `read-only`. With FAULT_NAMED_FILES the disk is one on
// which every file has a name, such as NFS.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static bool is_fault(const char* kind) { return strcmp(getenv("FAULT"), kind) == 0; }

static bool is_due(void) {
  static atomic_int calls;
  if (getenv("FAULT") == NULL) return false;
  const int past = ++calls - atoi(getenv("FAULT_AT"));
  if (past == 0) fputs("fault\n", stderr);
  return past >= 0;
}

static int strike(void) {
  if (is_fault("kill")) raise(SIGKILL);
  errno = is_fault("full") ? ENOSPC : EROFS;
  return -1;
}

static bool is_file(int descriptor) {
  struct stat status;
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

// A write that is struck gets half way.
ssize_t write(int descriptor, const void* bytes, size_t size) {
  const bool is_struck = is_file(descriptor) && is_due();
  const ssize_t count = REAL(write)(descriptor, bytes, is_struck ? size / 2 : size);
  return is_struck ? strike() : count;
}

ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
  const bool is_struck = is_due();
  const ssize_t count = REAL(pwrite)(descriptor, bytes, is_struck ? size / 2 : size, offset);
  return is_struck ? strike() : count;
}

int open(const char* path, int flags, ...) {
  const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
  const bool creates = is_nameless || (flags & O_CREAT) != 0;
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  if (is_nameless && getenv("FAULT_NAMED_FILES") != NULL) return errno = EOPNOTSUPP, -1;
  return creates && is_due() ? strike() : REAL(open)(path, flags, mode);
}

#define SPOIL(name, parameters, ...) \
  int name parameters { return is_due() ? strike() : REAL(name)(__VA_ARGS__); }

SPOIL(fsync, (int descriptor), descriptor)
SPOIL(mkdir, (const char* path, mode_t mode), path, mode)
SPOIL(rename, (const char* from, const char* to), from, to)
SPOIL(symlink, (const char* from, const char* to), from, to)
SPOIL(linkat, (int here, const char* from, int there, const char* to, int flags), here, from, there,
      to, flags)

int remove(const char* path) {
  return getenv("FAULT") != NULL && is_fault("read-only") && is_due() ? strike()
                                                                      : REAL(remove)(path);
}
