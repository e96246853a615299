/* What a trace does for PyTorch's autograd. fusel/_tracing/gradients.py does the rest.
 *
 * A pending tensor gets its `grad_fn` only once it has been computed. Until then its store says that it has a
 * gradient, and no view of it may be made, since that view would have none. */
#include "python/extension/tracing/trace.h"

/* A byte for each node of the graph that is being run, which says whether it has a gradient. */
static PyObject *mark_gradients(const trace *self) {
    char marks[TRACE_MAX_NODES];
    Py_ssize_t count = 0;
    for (const trace_node *node = self->nodes; node < self->nodes + self->node_count; node++) {
        if (node->is_live) {
            marks[count++] = (char)node->has_gradient;
        }
    }
    return PyBytes_FromStringAndSize(marks, count);
}

/* Returns a borrowed reference. After the last kernel no write can follow, so that needs no history. */
static PyObject *find_history(trace *self) {
    static PyObject *history_type;
    if (self->is_ending) {
        return Py_None;
    }
    if (!self->history && core_import(&history_type, "fusel._tracing.gradients", "History")) {
        self->history = PyObject_CallNoArgs(history_type);
    }
    return self->history;
}

bool trace_attach_gradients(trace *self, PyObject *graph, PyObject *const *operands, size_t input_count) {
    static PyObject *attach;
    PyObject *history =
        core_import(&attach, "fusel._tracing.gradients", "attach") ? find_history(self) : NULL;
    PyObject *marks = history ? mark_gradients(self) : NULL;
    PyObject *arguments[TRACE_MAX_NODES + 4] = {history, graph, marks, operands[input_count]};
    memcpy((void *)(arguments + 4), (const void *)operands, input_count * sizeof *operands);
    bool is_attached = marks && core_succeeded(PyObject_Vectorcall(attach, arguments, 4 + input_count, NULL));
    Py_XDECREF(marks);
    return is_attached;
}

bool trace_before_write(trace *self, PyObject *target) {
    return !self->history || !(tensor_is_plain(target) || PyTuple_CheckExact(target)) ||
           core_succeeded(PyObject_CallMethod(self->history, "before_write", "(O)", target));
}
