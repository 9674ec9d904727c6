// A fake NVRTC that accepts any source, so that kernel experiments run with no toolkit. MAJOR and
// MINOR give its version.
#include <stdlib.h>
#include <string.h>

#define GETTER(name, text) \
    int nvrtcGet##name##Size(void *program, size_t *size) { *size = sizeof(text); return 0; } \
    int nvrtcGet##name(void *program, char *out) { memcpy(out, text, sizeof(text)); return 0; }

GETTER(PTX, ".version 8.0\n")
GETTER(CUBIN, "cubin")
GETTER(ProgramLog, "")

int nvrtcVersion(int *major, int *minor) { *major = MAJOR; *minor = MINOR; return 0; }
int nvrtcCreateProgram(void **program) { *program = malloc(1); return 0; }
int nvrtcDestroyProgram(void **program) { free(*program); return 0; }
int nvrtcAddNameExpression(void *program, const char *name) { return 0; }
int nvrtcCompileProgram(void *program) { return 0; }
int nvrtcGetLoweredName(void *program, const char *name, const char **symbol) { *symbol = name; return 0; }
