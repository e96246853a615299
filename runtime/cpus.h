/* How many CPUs this process may really use. */
#ifndef RUNTIME_CPUS_H
#define RUNTIME_CPUS_H

/* The CPUs of the affinity mask, or the cgroup's quota rounded up if that is less. At least 1. */
int cpus_usable(void);

#endif
