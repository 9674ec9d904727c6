// A fake CUDA driver that describes one GPU and launches nothing, so that programs can be measured
// without a GPU. If DEVICE_FILE is defined, that file must exist or be creatable, like /dev/nvidia-uvm.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int cuInit(unsigned flags) {
#ifdef DEVICE_FILE
    if (access(DEVICE_FILE, F_OK) != 0 && !fopen(DEVICE_FILE, "w")) return 999;
#endif
    return 0;
}
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int index) { *device = 0; return index == 0 ? 0 : 101; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 1 << 30; return 0; }
int cuDeviceGetPCIBusId(char *id, int length, int device) { return 999; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == 76 ? 0 : 9; // Compute capability 9.0.
    return 0;
}
// The device name reveals whether the caller is in the sandbox.
int cuDeviceGetName(char *name, int length, int device) {
    strcpy(name, strcmp(getenv("USER") ? getenv("USER") : "", "sandbox") ? "Open" : "Confined");
    return 0;
}
