// A stand-in for libnvidia-ml.so.1 with CARDS cards. The file STATE/<uuid> has a line "pid utilisation" for each
// process that holds memory on that card. A line "-1 code" sets the answer for when there are no samples, and a
// line "-2 code" makes every call for samples fail.
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { SUCCESS = 0, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7, MOST = 64 };
typedef struct { unsigned pid; unsigned long long stamp; unsigned sm, memory, encoder, decoder; } Sample;
typedef struct { unsigned pid; unsigned long long bytes; unsigned gpu_instance, compute_instance; } Holder;
typedef struct { int count, without_samples, failure, pid[MOST], busy[MOST]; } Card;

static const char *uuids[] = {"GPU-aaaa", "GPU-bbbb", "GPU-cccc", "GPU-dddd", "GPU-eeee",
                              "GPU-ffff", "GPU-1111", "GPU-2222", "GPU-3333", "GPU-4444"};

static Card read_card(const char *uuid) {
    Card card = {.without_samples = NOT_FOUND};
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", STATE, uuid);
    FILE *file = fopen(path, "r");
    for (int pid, value; file && card.count < MOST && fscanf(file, "%d %d", &pid, &value) == 2;) {
        if (pid == -1) card.without_samples = value;
        else if (pid == -2) card.failure = value;
        else card.pid[card.count] = pid, card.busy[card.count++] = value;
    }
    if (file) fclose(file);
    return card;
}

int nvmlInitWithFlags(unsigned flags) { return SUCCESS; }
const char *nvmlErrorString(int code) { return "the double says no"; }
int nvmlDeviceGetCount_v2(unsigned *count) { return *count = CARDS, SUCCESS; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, const char **card) { return *card = uuids[index], SUCCESS; }
int nvmlDeviceGetUUID(const char *card, char *uuid, unsigned size) { return snprintf(uuid, size, "%s", card), SUCCESS; }

int nvmlDeviceGetHandleByUUID(const char *uuid, const char **card) {
    for (int index = 0; index < CARDS; index++)
        if (!strcmp(uuid, uuids[index])) return *card = uuids[index], SUCCESS;
    return NOT_FOUND;
}

// Only active processes are listed.
int nvmlDeviceGetProcessUtilization(const char *uuid, Sample *samples, unsigned *count, unsigned long long since) {
    Card card = read_card(uuid);
    if (card.failure) return card.failure;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    unsigned long long stamp = now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
    unsigned active = 0;
    for (int index = 0; index < card.count && stamp > since; index++) {
        if (!card.busy[index]) continue;
        if (samples && active < *count) samples[active] = (Sample){card.pid[index], stamp, card.busy[index]};
        active++;
    }
    int fits = samples && active <= *count;
    *count = fits ? active : MOST;
    return !active ? card.without_samples : fits ? SUCCESS : INSUFFICIENT_SIZE;
}

// The amount of memory is "not available", which the wrapper gives as None.
int nvmlDeviceGetComputeRunningProcesses_v3(const char *uuid, unsigned *count, Holder *holders) {
    Card card = read_card(uuid);
    unsigned room = holders ? *count : 0;
    *count = card.count;
    if (card.count > room) return INSUFFICIENT_SIZE;
    for (int index = 0; index < card.count; index++) holders[index] = (Holder){card.pid[index], -1ULL};
    return SUCCESS;
}
