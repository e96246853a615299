/* Allocates results, as arrays or as tensors. */
#include "python/extension/result.h"

#include <sys/mman.h>

#include "python/extension/dtypes.h"
#include "python/extension/operand.h"
#include "python/extension/shared.h"
#include "python/extension/tensor.h"

enum { HUGE_PAGE = 2 << 20 };

/* Arrays of at least this size get aligned memory from the context's pool. A smaller one gains little
 * from that, and NumPy has a quick cache for the smallest. */
enum { LEAST_POOLED_BYTES = 32 << 10 };

static void *pooled_malloc(void *Py_UNUSED(user), size_t size) {
    return fusel_buffer_allocate(core_context(), size);
}

static void *pooled_calloc(void *user, size_t count, size_t size) {
    void *memory = __builtin_mul_overflow(count, size, &size) ? NULL : pooled_malloc(user, size);
    return memory ? memset(memory, 0, size) : NULL;
}

static void *pooled_realloc(void *user, void *old, size_t size) {
    void *memory = pooled_malloc(user, size);
    if (memory && old) {
        memcpy(memory, old, size < fusel_buffer_size(old) ? size : fusel_buffer_size(old));
        fusel_buffer_release(core_context(), old);
    }
    return memory;
}

static void pooled_free(void *Py_UNUSED(user), void *memory, size_t Py_UNUSED(size)) {
    fusel_buffer_release(core_context(), memory);
}

/* Returns a borrowed reference to a NumPy memory handler over the pool. An array that has it owns
 * its memory as any other does, and gives it back to the pool when it is freed. */
static PyObject *pooled_handler(void) {
    static PyDataMem_Handler handler = {
        "fusel", 1, {NULL, pooled_malloc, pooled_calloc, pooled_realloc, pooled_free}};
    static PyObject *capsule;
    return shared_load(&capsule) ? capsule
                                 : shared_keep(&capsule, PyCapsule_New(&handler, "mem_handler", NULL));
}

/* Does for memory from the pool what NumPy does for its own. PyDataMem_SetHandler would have NumPy do it, but
 * setting and restoring its context variable takes longer than all the rest of a call. */
static PyObject *new_pooled_array(PyArray_Descr *descriptor, int rank, npy_intp *shape, npy_intp *strides,
                                  size_t bytes) {
    enum { TRACEMALLOC_DOMAIN = 389047 }; /* numpy.lib.tracemalloc_domain */
    void *memory = pooled_handler() ? fusel_buffer_allocate(core_context(), bytes) : NULL;
    if (!memory) {
        Py_DECREF(descriptor);
        return NULL;
    }
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, descriptor, rank, shape, strides, memory,
                                           NPY_ARRAY_WRITEABLE, NULL);
    if (!array) {
        fusel_buffer_release(core_context(), memory);
        return NULL;
    }
    ((PyArrayObject_fields *)array)->mem_handler = Py_NewRef(pooled_handler());
    PyArray_ENABLEFLAGS((PyArrayObject *)array, NPY_ARRAY_OWNDATA);
    PyTraceMalloc_Track(TRACEMALLOC_DOMAIN, (uintptr_t)memory, bytes);
    return array;
}

PyObject *result_new_array(const fusel_result *result) {
    npy_intp shape[FUSEL_MAX_RANK];
    npy_intp strides[FUSEL_MAX_RANK];
    size_t size = fusel_dtype_size(result->dtype);
    for (int dimension = 0; dimension < result->rank; dimension++) {
        shape[dimension] = result->shape[dimension];
        /* The product can wrap around only for a shape that NumPy refuses as too big anyway. */
        strides[dimension] = (npy_intp)((size_t)result->strides[dimension] * size);
    }
    PyArray_Descr *descriptor = dtypes_to_numpy(result->dtype);
    if (!descriptor) {
        return NULL;
    }
    npy_intp *steps = result->rank > 1 ? strides : NULL;
    size_t bytes = (size_t)result->elements * size;
    PyObject *array =
        bytes >= LEAST_POOLED_BYTES
            ? new_pooled_array(descriptor, result->rank, shape, steps, bytes)
            : PyArray_NewFromDescr(&PyArray_Type, descriptor, result->rank, shape, steps, NULL, 0, NULL);
    if (!array) {
        core_fail(FUSEL_ERROR_MEMORY, "no memory for a result of %lld %s elements",
                  (long long)result->elements, fusel_dtype_name(result->dtype));
    }
    return array;
}

void result_prefer_huge_pages(void *data, size_t bytes) {
#ifdef MADV_HUGEPAGE
    if (data && bytes >= 2 * (size_t)HUGE_PAGE) {
        size_t skipped = -(uintptr_t)data % HUGE_PAGE;
        madvise((char *)data + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    }
#else
    (void)data;
    (void)bytes;
#endif
}

static bool allocate(frame *work, size_t index, const fusel_result *result) {
    PyObject *object =
        work->has_tensors ? tensor_allocate(result, work->has_mps_tensors) : result_new_array(result);
    if (!object) {
        return false;
    }
    Py_SETREF(work->slots[index].object, object);
    work->slots[index].is_result = true;
    bool is_cpu_tensor = work->has_tensors && !work->has_mps_tensors;
    size_t bytes = (size_t)result->elements * fusel_dtype_size(result->dtype);
    int64_t shift = 0;
    if ((is_cpu_tensor && !tensor_recycle(object, bytes, &shift)) || !operand_read(work, index)) {
        return false;
    }
    if (is_cpu_tensor) {
        result_prefer_huge_pages(work->operands[index].data, bytes);
    }
    return true;
}

bool result_allocate_missing(frame *work, const fusel_result *results) {
    for (size_t index = work->call.input_count; index < work->count; index++, results++) {
        if (work->slots[index].object == Py_None && !allocate(work, index, results)) {
            return false;
        }
    }
    return true;
}
