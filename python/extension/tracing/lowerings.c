/* The hooks that choose a lowering, and those that lowerings call to look at the trace or to compute it. */
#include "python/extension/tracing/hooks.h"

enum { LEAST_LOWERED_ELEMENTS = 1 << 12, MOST_COST_TO_REPEAT = 32 };

static bool is_large(PyObject *value) {
    return PyArray_Check(value) ? PyArray_SIZE((PyArrayObject *)value) >= LEAST_LOWERED_ELEMENTS
                                : tensor_is_plain(value);
}

/* Those who watch the trace, or have named a device, want fusion even where it is no quicker. */
static bool is_fusion_wanted(void) {
    const trace *self = &trace_of_thread;
    return trace_get(self, TRACE_ON_STOP) != Py_None || trace_get(self, TRACE_ON_RUN) != Py_None ||
           PyTuple_GET_ITEM(trace_get(self, TRACE_OPTIONS), 0) != Py_None;
}

/* NumPy is done with small arrays before a lowering's Python is. */
bool hooks_is_worth_lowering(PyObject *const *values, size_t count) {
    bool is_worth = is_fusion_wanted();
    for (PyObject *const *value = values; !is_worth && value < values + count; value++) {
        bool is_sequence = PyTuple_CheckExact(*value) || PyList_CheckExact(*value);
        PyObject *first = is_sequence ? shared_get_item(*value, 0) : NULL;
        is_worth = is_large(first ? first : *value);
        Py_XDECREF(first);
    }
    return is_worth;
}

/* PyTorch has one node of its own for a layer or a loss. A fused node costs more to make and to run, which
 * pays on a small tensor only if the node takes in earlier ops too. */
static bool is_small_and_alone(PyObject *value, PyObject *least_elements) {
    bool is_alone = !trace_of_thread.node_count && tensor_is_plain(value) && !is_fusion_wanted();
    int64_t elements = is_alone ? tensor_count_differentiated(value) : -1;
    return elements >= 0 && elements < PyLong_AsLongLong(least_elements);
}

/* (operation, lowering, least_alone, *arguments, **keywords): calls the one of the two that suits the
 * arguments. `lowers_if` explains the third. */
static PyObject *choose(PyObject *Py_UNUSED(module), PyObject *const *values, Py_ssize_t positional,
                        PyObject *keywords) {
    PyObject *const *arguments = values + 3;
    size_t count = (size_t)positional - 3;
    size_t total = count + (size_t)(keywords ? Py_SIZE(keywords) : 0);
    bool is_lowered =
        hooks_is_worth_lowering(arguments, total) && !(total && is_small_and_alone(arguments[0], values[2]));
    PyObject *routed = is_lowered ? hooks_route(values[1]) : Py_NewRef(values[0]);
    PyObject *result = routed ? PyObject_Vectorcall(routed, arguments, count, keywords) : NULL;
    Py_XDECREF(routed);
    return result;
}

static trace_binding *find_store(PyObject *value) {
    view memory;
    return trace_of_thread.store_count && view_read(value, &memory)
               ? trace_find_overlap(&trace_of_thread, &memory)
               : NULL;
}

static PyObject *is_pending(PyObject *Py_UNUSED(module), PyObject *value) {
    return PyBool_FromLong(find_store(value) != NULL);
}

/* (array): whether it is pending, and storing it costs less than computing it twice. */
static PyObject *is_costly(PyObject *Py_UNUSED(module), PyObject *value) {
    const trace_binding *store = find_store(value);
    const trace_node *node = store ? &trace_of_thread.nodes[store->node] : NULL;
    return PyBool_FromLong(node && (!node->is_elementwise || node->cost > MOST_COST_TO_REPEAT));
}

/* (array): the formula of the op that is to give this very array, or None. */
static PyObject *pending_formula(PyObject *Py_UNUSED(module), PyObject *value) {
    const trace_binding *store = trace_find_object(&trace_of_thread, value);
    const trace_node *node = store ? &trace_of_thread.nodes[store->node] : NULL;
    return Py_NewRef(node && node->count ? node->detail : Py_None);
}

/* (reason) */
static PyObject *compute_all(PyObject *Py_UNUSED(module), PyObject *reason) {
    const char *text = core_text(reason, "the reason");
    return none_unless_failed(text && trace_cut(&trace_of_thread, text));
}

/* (array, reason): computes the array and, if it can, leaves all else pending. */
static HOOK(compute_alone) {
    trace *self = &trace_of_thread;
    const char *reason = count == 2 ? core_text(values[1], "the reason") : NULL;
    bool is_computed = reason || core_fail(FUSEL_ERROR_TYPE, "compute_alone takes an array and a reason");
    self->is_busy = true;
    for (trace_binding *store = NULL; is_computed && (store = find_store(values[0]));) {
        is_computed = store->is_write || self->has_gradients || self->leaf_count == TRACE_MAX_LEAVES
                          ? trace_cut(self, reason)
                          : trace_compute_one(self, store, reason);
    }
    self->is_busy = false;
    return none_unless_failed(is_computed);
}

PyMethodDef hooks_of_lowerings[] = {
    {"choose", CORE_METHOD(choose), METH_FASTCALL | METH_KEYWORDS, NULL},
    {"is_pending", is_pending, METH_O, NULL},
    {"is_costly", is_costly, METH_O, NULL},
    {"pending_formula", pending_formula, METH_O, NULL},
    {"compute_all", compute_all, METH_O, NULL},
    {"compute_alone", CORE_METHOD(compute_alone), METH_FASTCALL, NULL},
    {0},
};
