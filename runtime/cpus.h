/* How many CPUs this process may really use. */
#ifndef RUNTIME_CPUS_H
#define RUNTIME_CPUS_H

/* The CPUs of the affinity mask, or the cgroup's quota rounded up if that is less. At least 1. */
int cpus_usable(void);

/* The tightest CPU quota, rounded up, of this process's cgroups and their ancestors; INT_MAX if there is
 * none. `root` goes before every path that is read, and is "" for the real system. */
int cpus_quota(const char *root);

#endif
