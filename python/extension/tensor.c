/* Checks, reads and allocates tensors.
 *
 * A tensor's memory is described in one of two ways. DLPack's C exchange API is quick, but old versions of
 * PyTorch lack it, and it serves only for dense CPU tensors. Every other tensor goes to `describe` in
 * fusel/_torch/tensors.py, which either describes it or says why it is refused. */
#include "python/extension/tensor.h"

#include <stdatomic.h>

#include "python/extension/torch_threads.h"

/* DLPack is an ABI, so the parts that are used here are stated here: a DLTensor, and a DLPackExchangeAPI of
 * version 1 as far as the one function. */
typedef struct dlpack_tensor {
    char *data;
    int32_t device_type;
    int32_t device_id;
    int32_t rank;
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* in elements */
    uint64_t byte_offset;
} dlpack_tensor;

typedef struct exchange_api {
    uint32_t major_version;
    uint32_t minor_version;
    void *older_api;
    fusel_function unused[3];
    int (*fill_tensor)(void *object, dlpack_tensor *tensor); /* returns 0 or raises; it may be NULL */
} exchange_api;

enum { DLPACK_CPU = 1, DLPACK_CODES = 7, LARGEST_ELEMENT = 16 };

/* By DLPack's type code, and then by the size of an element in bytes. */
static const fusel_dtype dlpack_dtypes[DLPACK_CODES][LARGEST_ELEMENT + 1] = {
    [0] = {[1] = FUSEL_I8, [2] = FUSEL_I16, [4] = FUSEL_I32, [8] = FUSEL_I64},
    [1] = {[1] = FUSEL_U8, [2] = FUSEL_U16, [4] = FUSEL_U32, [8] = FUSEL_U64},
    [2] = {[2] = FUSEL_F16, [4] = FUSEL_F32, [8] = FUSEL_F64},
    [4] = {[2] = FUSEL_BF16},
    [5] = {[4] = FUSEL_C32, [8] = FUSEL_C64, [16] = FUSEL_C128},
    [6] = {[1] = FUSEL_BOOL},
};

/* One of the objects that fusel/_torch/tensors.py passes. A small call asks PyTorch over a dozen questions,
 * and Python's general way of calling adds to each of them. So if the object wraps a C function that
 * takes no arguments, that function is called directly. */
typedef struct hook {
    PyObject *object;
    PyCFunction function;
    PyObject *self; /* the function's first argument, unless it is a method of tensors */
} hook;

/* clang-format off */
#define HOOKS(X) \
    X(tensor_type) X(parameter_type) X(exchange_api) X(stable_abi) X(dtypes) X(describe) \
    X(count_dispatch_modes) X(has_pre_dispatch_mode) X(is_tracing) \
    X(parallel_for) X(get_num_threads) \
    X(forward_ad) X(dual_level_name) X(check_no_tangent) \
    X(allocate_on_cpu) X(allocate_on_mps) X(recycle) X(release_storages) \
    X(wait_for_mps) X(increment_version) \
    X(get_default_dtype) X(is_grad_enabled) X(set_grad_enabled) X(is_inference_mode_enabled) \
    X(dtype) X(requires_grad) X(is_conj) X(is_neg) X(is_inference) X(numel) X(storage_offset) X(untyped_storage) \
    X(storage_address) X(count_storage_uses) X(is_storage_shared)
/* clang-format on */

/* Functions of PyTorch's stable C ABI, which return 0 on success. They work on a handle to a tensor, and
 * answer sooner than the methods of the same names, which release the GIL. If PyTorch lacks any of them, all
 * are NULL. */
typedef int32_t handle_test(void *handle, bool *answer);
typedef struct stable_abi {
    int32_t (*open)(void *object, void **handle);
    int32_t (*close)(void *handle);
    handle_test *is_neg;
    handle_test *is_inference;
} stable_abi;

static struct {
    stable_abi abi;
#define FIELD(name) hook name;
    HOOKS(FIELD)
    int (*fill_tensor)(void *object, dlpack_tensor *tensor);
    atomic_bool is_connected; /* Until this is set, no other thread may read the rest. */
} torch;

static bool take_hook(PyObject *hooks, const char *name, hook *taken) {
    PyObject *object = PyMapping_GetItemString(hooks, name);
    if (!object) {
        return false;
    }
    bool is_function = PyCFunction_Check(object);
    const PyMethodDef *definition = is_function ? ((PyCFunctionObject *)object)->m_ml
                                    : Py_IS_TYPE(object, &PyMethodDescr_Type)
                                        ? ((PyMethodDescrObject *)object)->d_method
                                        : NULL;
    Py_XSETREF(taken->object, object);
    taken->function = definition && (definition->ml_flags & METH_NOARGS) ? definition->ml_meth : NULL;
    taken->self = is_function ? PyCFunction_GET_SELF(object) : NULL;
    return true;
}

PyObject *tensor_connect(PyObject *Py_UNUSED(module), PyObject *hooks) {
#define TAKE(name) &&take_hook(hooks, #name, &torch.name)
    if (!(true HOOKS(TAKE))) {
        return NULL;
    }
    const exchange_api *api = PyCapsule_GetPointer(torch.exchange_api.object, "dlpack_exchange_api");
    PyErr_Clear(); /* an old PyTorch has no capsule */
    torch.fill_tensor = api && api->major_version == 1 ? api->fill_tensor : NULL;
    torch_threads_connect(torch.parallel_for.object);
    torch.abi = (stable_abi){0};
    if (PyBytes_Check(torch.stable_abi.object) &&
        PyBytes_GET_SIZE(torch.stable_abi.object) == sizeof torch.abi) {
        memcpy(&torch.abi, PyBytes_AS_STRING(torch.stable_abi.object), sizeof torch.abi);
    }
    torch.is_connected = true;
    Py_RETURN_NONE;
}

bool tensor_is_plain(PyObject *object) {
    PyObject *type = (PyObject *)Py_TYPE(object);
    return torch.is_connected && (type == torch.tensor_type.object || type == torch.parameter_type.object);
}

/* Calls a method of a tensor or, if `tensor` is NULL, a function. Neither gets any argument. */
static inline PyObject *ask(const hook *question, PyObject *tensor) {
    return question->function ? question->function(tensor ? tensor : question->self, NULL)
                              : PyObject_Vectorcall(question->object, &tensor, tensor ? 1 : 0, NULL);
}

static PyObject *get(const hook *attribute, PyObject *tensor) {
    return Py_TYPE(attribute->object)->tp_descr_get(attribute->object, tensor, NULL);
}

/* Each of these two takes over the result of a call into PyTorch, which is NULL if that call has raised. */

static bool read_bool(PyObject *result, bool *value) {
    *value = result == Py_True;
    return core_succeeded(result);
}

static bool read_integer(PyObject *result, int64_t *value) {
    *value = result ? PyLong_AsLongLong(result) : 0;
    return core_succeeded(result) && (*value != -1 || !PyErr_Occurred());
}

/* Asks through the slot's handle if it has one, and otherwise through the tensor's method. */
static bool test(const frame_slot *slot, handle_test *function, const hook *method, bool *answer) {
    return (slot->handle && function(slot->handle, answer) == 0) ||
           read_bool(ask(method, slot->object), answer);
}

void tensor_close_handles(frame *work) {
    for (size_t index = 0; work->has_tensors && index < work->count; index++) {
        if (work->slots[index].handle) {
            torch.abi.close(work->slots[index].handle);
        }
    }
}

/* ---- Checking ---- */

/* A tracer would record the allocation of a result, but not the kernel that fills it, and any dispatch mode
 * may be such a tracer. Each of these questions concerns only the calling thread. */
bool tensor_is_recording(bool *answer) {
    int64_t modes = 0;
    bool has_pre_dispatch_mode = false;
    bool is_tracing = false;
    bool is_known = read_integer(ask(&torch.count_dispatch_modes, NULL), &modes) &&
                    read_bool(ask(&torch.has_pre_dispatch_mode, NULL), &has_pre_dispatch_mode) &&
                    read_bool(ask(&torch.is_tracing, NULL), &is_tracing);
    *answer = modes || has_pre_dispatch_mode || is_tracing;
    return is_known;
}

static bool read_has_gradient(PyObject *tensor, bool *answer) {
    return read_bool(get(&torch.requires_grad, tensor), answer) &&
           (!*answer || read_bool(ask(&torch.is_grad_enabled, NULL), answer));
}

static bool note_gradient(frame *work, PyObject *tensor) {
    return work->needs_autograd || read_has_gradient(tensor, &work->needs_autograd);
}

int64_t tensor_count_differentiated(PyObject *tensor) {
    bool has_gradient = false;
    int64_t elements = 0;
    bool is_counted = read_has_gradient(tensor, &has_gradient) && has_gradient &&
                      read_integer(ask(&torch.numel, tensor), &elements);
    PyErr_Clear();
    return is_counted ? elements : -1;
}

static bool check_writable(const frame_slot *slot) {
    bool is_inference = false;
    bool is_writable = true;
    if (!test(slot, torch.abi.is_inference, &torch.is_inference, &is_inference) ||
        (is_inference && !read_bool(ask(&torch.is_inference_mode_enabled, NULL), &is_writable))) {
        return false;
    }
    return is_writable || core_fail(FUSEL_ERROR_VALUE, "`out` is an inference tensor, which is read-only "
                                                       "outside torch.inference_mode()");
}

static bool follow_promotion(frame *work) {
    if (work->kernel->promotion != Py_None && work->call.promotion != FUSEL_PROMOTION_TORCH) {
        return true;
    }
    work->call.promotion = FUSEL_PROMOTION_TORCH;
    PyObject *default_dtype = ask(&torch.get_default_dtype, NULL);
    for (Py_ssize_t dtype = 0; dtype < PyTuple_GET_SIZE(torch.dtypes.object); dtype++) {
        if (PyTuple_GET_ITEM(torch.dtypes.object, dtype) == default_dtype) {
            work->call.default_float = (fusel_dtype)dtype;
        }
    }
    return core_succeeded(default_dtype);
}

static bool follow_threads(frame *work) {
    int64_t threads = 0;
    bool is_read = read_integer(ask(&torch.get_num_threads, NULL), &threads);
    work->call.threads = (int)threads;
    work->call.parallel_for = torch_threads();
    return is_read;
}

static bool check_tensor(frame *work, size_t index, bool will_run, bool may_have_tangent) {
    frame_slot *slot = &work->slots[index];
    if (torch.abi.open && torch.abi.open(slot->object, &slot->handle) != 0) {
        slot->handle = NULL;
    }
    bool is_negated = false;
    /* The methods release the GIL. No tensor has been read yet, so no storage has to be held for that. */
    if ((will_run && !note_gradient(work, slot->object)) ||
        (may_have_tangent &&
         !core_succeeded(PyObject_CallFunction(torch.check_no_tangent.object, "sO", frame_label(work, index),
                                               slot->object))) ||
        (index >= work->call.input_count && !check_writable(slot)) ||
        !test(slot, torch.abi.is_neg, &torch.is_neg, &is_negated)) {
        return false;
    }
    work->operands[index].flags = is_negated ? FUSEL_NEGATED : 0;
    return true;
}

bool tensor_check_call(frame *work, bool will_run) {
    int64_t dual_level = -1; /* from 0 up, tensors may have tangents of forward-mode differentiation */
    if (will_run && (!tensor_is_recording(&work->is_recorded) || work->is_recorded ||
                     !read_integer(PyObject_GetItem(torch.forward_ad.object, torch.dual_level_name.object),
                                   &dual_level))) {
        return false;
    }
    for (size_t index = 0; index < work->count; index++) {
        if (tensor_is_plain(work->slots[index].object) &&
            !check_tensor(work, index, will_run, dual_level >= 0)) {
            return false;
        }
    }
    return follow_promotion(work) && follow_threads(work);
}

/* ---- Reading ---- */

/* The product is unsigned because it may wrap around: a dimension with one element can have any stride. */
static int64_t to_bytes(int64_t stride, size_t element_size) {
    return (int64_t)((uint64_t)stride * element_size);
}

/* The exchange API reports PyTorch's integers of fewer than 8 bits as bytes. */
static bool has_dtype(PyObject *tensor, fusel_dtype dtype) {
    PyObject *actual = get(&torch.dtype, tensor);
    bool is_same = actual == PyTuple_GET_ITEM(torch.dtypes.object, dtype);
    return core_succeeded(actual) && is_same;
}

/* If a storage has no memory, the exchange API reports a view's offset in it as the view's address. No offset
 * reaches a terabyte, so only an address below that needs the test. */
static bool has_memory(PyObject *tensor, uintptr_t address, size_t element_size) {
    int64_t offset = 0;
    return address >= UINT64_C(1) << 40 || (read_integer(ask(&torch.storage_offset, tensor), &offset) &&
                                            address != (size_t)offset * element_size);
}

/* Returns false, perhaps with an exception set, for a tensor that Python has to describe. */
static bool read_through_dlpack(frame *work, size_t index) {
    frame_slot *slot = &work->slots[index];
    fusel_operand *operand = &work->operands[index];
    dlpack_tensor tensor;
    if (!torch.fill_tensor || torch.fill_tensor(slot->object, &tensor) != 0) {
        return false;
    }
    uint8_t size = tensor.bits / 8;
    fusel_dtype dtype = tensor.code < DLPACK_CODES && size <= LARGEST_ELEMENT
                            ? dlpack_dtypes[tensor.code][size]
                            : FUSEL_NO_DTYPE;
    if (tensor.device_type != DLPACK_CPU || !tensor.data || !dtype ||
        (size == 1 && !has_dtype(slot->object, dtype)) ||
        !has_memory(slot->object, (uintptr_t)tensor.data + tensor.byte_offset, size) ||
        !frame_set_rank(work, index, tensor.rank)) {
        return false;
    }
    operand->dtype = dtype;
    operand->data = tensor.data + tensor.byte_offset;
    for (int dimension = 0; dimension < tensor.rank; dimension++) {
        slot->shape[dimension] = tensor.shape[dimension];
        slot->strides[dimension] = to_bytes(tensor.strides[dimension], size);
    }
    return true;
}

static bool use_mps_buffer(frame *work, size_t index, void *buffer, uint64_t offset) {
    if (work->kernel->device != Py_None && work->call.device != FUSEL_DEVICE_METAL) {
        return core_fail(FUSEL_ERROR_UNSUPPORTED, "`%s` is an mps tensor, which the device %R cannot reach",
                         frame_label(work, index), work->kernel->device);
    }
    work->has_mps_tensors = true;
    work->call.device = FUSEL_DEVICE_METAL;
    work->operands[index].metal_buffer = buffer;
    work->operands[index].metal_offset = offset;
    return true;
}

static bool read_description(frame *work, size_t index, PyObject *description) {
    frame_slot *slot = &work->slots[index];
    fusel_operand *operand = &work->operands[index];
    PyObject *storage = NULL;
    PyObject *start = NULL;
    PyObject *shape = NULL;
    PyObject *strides = NULL;
    int is_mps = 0;
    unsigned long long offset = 0;
    if (!PyArg_ParseTuple(description, "OpOKIO!O!", &storage, &is_mps, &start, &offset, &operand->dtype,
                          &PyTuple_Type, &shape, &PyTuple_Type, &strides) ||
        !frame_set_rank(work, index, PyTuple_GET_SIZE(shape))) {
        return false;
    }
    slot->storage = Py_NewRef(storage);
    size_t size = fusel_dtype_size(operand->dtype);
    for (int dimension = 0; dimension < operand->rank; dimension++) {
        slot->shape[dimension] = PyLong_AsLongLong(PyTuple_GET_ITEM(shape, dimension));
        slot->strides[dimension] = to_bytes(PyLong_AsLongLong(PyTuple_GetItem(strides, dimension)), size);
    }
    char *memory = PyLong_AsVoidPtr(start);
    operand->data = memory && !is_mps ? memory + offset : NULL;
    return !PyErr_Occurred() && (!is_mps || use_mps_buffer(work, index, memory, offset));
}

static bool read_through_python(frame *work, size_t index) {
    const char *name = frame_label(work, index);
    PyErr_Clear();
    PyObject *description =
        tensor_hold_storages(work)
            ? PyObject_CallFunction(torch.describe.object, "sO", name, work->slots[index].object)
            : NULL;
    work->needs_autograd |= description == Py_None;
    bool is_read = description && description != Py_None && read_description(work, index, description);
    Py_XDECREF(description);
    return is_read;
}

bool tensor_read(frame *work, size_t index) {
    frame_slot *slot = &work->slots[index];
    fusel_operand *operand = &work->operands[index];
    slot->is_tensor = read_through_dlpack(work, index) || read_through_python(work, index);
    bool is_complex =
        operand->dtype == FUSEL_C32 || operand->dtype == FUSEL_C64 || operand->dtype == FUSEL_C128;
    if (!slot->is_tensor || !is_complex || slot->is_result) {
        return slot->is_tensor;
    }
    /* `is_conj` releases the GIL. */
    bool is_conjugated = false;
    if (!tensor_hold_storages(work) || !read_bool(ask(&torch.is_conj, slot->object), &is_conjugated)) {
        return false;
    }
    operand->flags |= is_conjugated ? FUSEL_CONJUGATED : 0;
    return true;
}

bool tensor_hold_storages(frame *work) {
    for (size_t index = 0; work->has_tensors && index < work->count; index++) {
        frame_slot *slot = &work->slots[index];
        if (slot->is_tensor && !slot->is_result && !slot->storage) {
            slot->storage = ask(&torch.untyped_storage, slot->object);
            if (!slot->storage) {
                return false;
            }
        }
    }
    return true;
}

/* If PyTorch cannot tell, the answer is yes. A storage's Python object counts as a use too, so more than one
 * use takes a closer look. */
bool tensor_has_views(PyObject *tensor) {
    PyObject *address = PyObject_CallOneArg(torch.storage_address.object, tensor);
    int64_t uses = 0;
    bool is_counted =
        address && read_integer(PyObject_CallOneArg(torch.count_storage_uses.object, address), &uses);
    Py_XDECREF(address);
    if (is_counted && uses == 1) {
        return false;
    }
    bool is_shared = true;
    bool is_known =
        is_counted && read_bool(PyObject_CallOneArg(torch.is_storage_shared.object, tensor), &is_shared);
    PyErr_Clear();
    return !is_known || is_shared;
}

void tensor_set_grad_mode(bool is_enabled) {
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    Py_XDECREF(PyObject_CallOneArg(torch.set_grad_enabled.object, is_enabled ? Py_True : Py_False));
    PyErr_Restore(type, value, traceback);
}

/* ---- Results ---- */

PyObject *tensor_allocate(const fusel_result *result, bool is_mps) {
    PyObject *arguments[] = {core_tuple_of(result->shape, result->rank),
                             core_tuple_of(result->strides, result->rank),
                             PyTuple_GET_ITEM(torch.dtypes.object, result->dtype)};
    PyObject *allocate = is_mps ? torch.allocate_on_mps.object : torch.allocate_on_cpu.object;
    PyObject *tensor = arguments[0] && arguments[1]
                           ? PyObject_Vectorcall(allocate, arguments, Py_ARRAY_LENGTH(arguments), NULL)
                           : NULL;
    if (!tensor && PyErr_ExceptionMatches(PyExc_RuntimeError)) {
        core_fail(FUSEL_ERROR_MEMORY, "no memory for a result of shape %R", arguments[0]);
    }
    Py_XDECREF(arguments[0]);
    Py_XDECREF(arguments[1]);
    return tensor;
}

bool tensor_recycle(PyObject *tensor, size_t bytes, int64_t *shift) {
    /* malloc maps a block of this size anew each time. A smaller one may be in its heap, which could not
     * shrink while the block is held. */
    enum { LEAST_RECYCLED_BYTES = 32 << 20 };
    *shift = 0;
    return bytes < LEAST_RECYCLED_BYTES || read_integer(ask(&torch.recycle, tensor), shift);
}

bool tensor_release_storages(void) {
    return !torch.is_connected || core_succeeded(ask(&torch.release_storages, NULL));
}

bool tensor_wait_for_mps(void) {
    return core_succeeded(ask(&torch.wait_for_mps, NULL));
}

bool tensor_bump_version(PyObject *tensor) {
    PyObject *tensors = PyTuple_Pack(1, tensor);
    bool has_bumped = tensors && core_succeeded(PyObject_CallOneArg(torch.increment_version.object, tensors));
    Py_XDECREF(tensors);
    return has_bumped;
}

bool tensor_bump_versions(const frame *work) {
    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    bool has_bumped = true;
    for (size_t index = work->call.input_count; has_bumped && index < work->count; index++) {
        const frame_slot *slot = &work->slots[index];
        if (slot->is_tensor && !slot->is_result) {
            has_bumped = tensor_bump_version(slot->object);
        }
    }
    if (type) {
        PyErr_Restore(type, value, traceback);
    }
    return has_bumped;
}
