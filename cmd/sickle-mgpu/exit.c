// Handlers of atexit run before the destructors that unregister images.
#include <stdlib.h>

static _Atomic int exiting;

static void set_exiting(void) { exiting = 1; }

void note_exit(void) { atexit(set_exiting); }

int is_exiting(void) { return exiting; }
