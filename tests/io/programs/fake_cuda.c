/* Answers as a CUDA driver with two devices does, for the one attribute that it knows. */
#include <stdio.h>

int cuInit(unsigned flags) {
    return flags != 0;
}

int cuDeviceGetCount(int* count) {
    *count = 2;
    return 0;
}

int cuDeviceGet(int* device, int index) {
    *device = index;
    return 0;
}

int cuDeviceGetName(char* name, int size, int device) {
    return snprintf(name, (size_t)size, "GPU %d", device) < 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
    const int warp_size = 10;
    *value = 32;
    return attribute != warp_size || device > 1;
}
