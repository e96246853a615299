/* The module `fusel._core` and its functions. */
#define CORE_IMPORTS_NUMPY
#include "python/extension/describe.h"
#include "python/extension/evaluate.h"
#include "python/extension/kernel.h"
#include "python/extension/steps.h"
#include "python/extension/tensor.h"
#include "python/extension/torch_threads.h"
#include "python/extension/tracing/hooks.h"

static PyObject *cache_info(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    if (!core_context()) {
        return NULL;
    }
    fusel_cache_stats stats = fusel_cache_info(core_context());
    return Py_BuildValue("KKKnKnKK", (unsigned long long)stats.hits, (unsigned long long)stats.misses,
                         (unsigned long long)stats.compiles, (Py_ssize_t)stats.size,
                         (unsigned long long)stats.evictions, (Py_ssize_t)stats.capacity,
                         (unsigned long long)stats.disk_hits, (unsigned long long)stats.disk_writes);
}

static PyObject *set_threads(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int threads = 0;
    fusel_info before;
    fusel_error error;
    if (!PyArg_ParseTuple(arguments, "i", &threads) || !core_context() ||
        !core_check(fusel_context_info(core_context(), &before, &error), &error)) {
        return NULL;
    }
    fusel_set_threads(core_context(), threads);
    return PyLong_FromLong(before.threads);
}

static PyObject *trim_memory(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    if (!core_context()) {
        return NULL;
    }
    fusel_buffer_trim(core_context());
    return tensor_release_storages() ? Py_NewRef(Py_None) : NULL;
}

static PyObject *dtype_from_name(PyObject *Py_UNUSED(module), PyObject *name) {
    const char *text = PyUnicode_AsUTF8(name);
    return text ? PyLong_FromLong(fusel_dtype_from_name(text)) : NULL;
}

static PyObject *is_recording(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    bool answer = false;
    return tensor_is_recording(&answer) ? PyBool_FromLong(answer) : NULL;
}

/* Dynamo finds what an object's call does in its type's dictionary. Python itself goes by the type's slots,
 * which this leaves alone, so ordinary calls stay in C. */
static PyObject *set_stand_in(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyTypeObject *type = NULL;
    PyObject *function = NULL;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyType_Type, &type, &function) ||
        PyDict_SetItemString(type->tp_dict, "__call__", function) != 0) {
        return NULL;
    }
    PyType_Modified(type);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"cache_info", cache_info, METH_NOARGS, NULL},
    {"set_threads", set_threads, METH_VARARGS, NULL},
    {"trim_memory", trim_memory, METH_NOARGS,
     "trim_memory()\n--\n\nFree the buffers that are kept for later results."},
    {"dtype_from_name", dtype_from_name, METH_O, NULL},
    {"split", steps_split, METH_VARARGS, NULL},
    {"describe_kernel", describe_kernel, METH_VARARGS, NULL},
    {"describe_shapes", describe_shapes, METH_VARARGS, NULL},
    {"describe_times", describe_times, METH_VARARGS, NULL},
    {"connect_torch", tensor_connect, METH_O, NULL},
    {"is_recording", is_recording, METH_NOARGS, NULL},
    {"set_stand_in", set_stand_in, METH_VARARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "fusel._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    import_array();
    PyObject *module = PyModule_Create(&definition);
    if (module && (!gil_find_main_thread() || !torch_threads_watch_forks() || !frame_intern_out() ||
                   !kernel_add_type(module) || !evaluate_add(module) || !hooks_add(module) ||
                   PyModule_AddStringConstant(module, "VERSION", FUSEL_VERSION) ||
                   PyModule_AddIntConstant(module, "MAX_INPUTS", FUSEL_MAX_INPUTS) ||
                   PyModule_AddIntConstant(module, "MAX_OUTPUTS", FUSEL_MAX_OUTPUTS))) {
        Py_CLEAR(module);
    }
#ifdef Py_GIL_DISABLED
    if (module && PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) != 0) {
        Py_CLEAR(module);
    }
#endif
    return module;
}
