/* Adds to a trace, and computes it. */
#include "python/extension/tracing/trace.h"

#include "python/extension/call.h"
#include "python/extension/gil.h"
#include "python/extension/result.h"

_Thread_local trace trace_of_thread;

/* ---- Adding ---- */

static bool report_node(const trace *self, trace_index index, PyObject *leaf) {
    PyObject *callback = trace_get(self, TRACE_ON_NODE);
    return callback == Py_None || core_succeeded(PyObject_CallFunction(callback, "iO", index, leaf));
}

bool trace_add_node(trace *self, trace_node node, trace_index *added) {
    for (unsigned index = 0; index < node.count; index++) {
        const trace_node *argument = &self->nodes[node.arguments[index]];
        node.passes = (uint16_t)Py_MAX(node.passes, argument->passes + node.reduces_axes);
        node.cost = (uint16_t)Py_MIN(node.cost + argument->cost, UINT16_MAX);
        /* Views leave a 0-d value as it is, so it does not matter how that is computed. */
        node.is_elementwise &= argument->is_elementwise || argument->is_zero_d;
    }
    node.cost = node.is_zero_d ? 0 : node.cost;
    Py_XINCREF(node.detail);
    *added = (trace_index)self->node_count;
    self->nodes[self->node_count++] = node;
    self->op_count += node.count > 0;
    self->most_passes = Py_MAX(self->most_passes, node.passes);
    return report_node(self, *added, node.detail ? Py_None : self->leaves[node.leaf].memory.object);
}

/* Returns the node that reads the new leaf, which the caller is to put at `index`. */
static trace_node bind_leaf(trace *self, const view *memory, trace_index index) {
    Py_INCREF(memory->object);
    self->leaves[self->leaf_count] = (trace_binding){.memory = *memory, .node = index};
    self->has_gradients |= memory->has_gradient;
    return (trace_node){.has_gradient = memory->has_gradient,
                        .leaf = (trace_index)self->leaf_count++,
                        .is_elementwise = true,
                        .is_zero_d = memory->rank == 0};
}

bool trace_add_leaf(trace *self, const view *memory, trace_index *added) {
    for (const trace_binding *leaf = self->leaves; leaf < self->leaves + self->leaf_count; leaf++) {
        /* To autograd, two tensors with the same memory are not the same, as `x` and `x.detach()` show. */
        bool is_told_apart =
            (leaf->memory.has_gradient || memory->has_gradient) && leaf->memory.object != memory->object;
        if (view_is_same(&leaf->memory, memory) && !is_told_apart) {
            *added = leaf->node;
            return true;
        }
    }
    return trace_add_node(self, bind_leaf(self, memory, (trace_index)self->node_count), added);
}

void trace_add_store(trace *self, const view *memory, trace_index node, bool is_write) {
    Py_INCREF(memory->object);
    self->stores[self->store_count++] = (trace_binding){*memory, node, is_write};
}

/* ---- Searching ---- */

static void remove_store(trace *self, trace_binding *store) {
    PyObject *object = store->memory.object;
    memmove(store, store + 1, (size_t)(self->stores + --self->store_count - store) * sizeof *store);
    Py_DECREF(object);
}

/* A view of an ndarray refers to its base's object, but a view of a tensor refers only to the storage. A
 * pending tensor with a gradient has no views. The count is exact without the GIL too, since this thread made
 * the array and no other has seen it. */
static bool is_referenced(const view *memory) {
    return Py_REFCNT(memory->object) > 1 ||
           (memory->kind == VIEW_TENSOR && !memory->has_gradient && tensor_has_views(memory->object));
}

void trace_sweep(trace *self) {
    for (unsigned count = self->store_count; count > 0; count--) {
        trace_binding *store = &self->stores[count - 1];
        if (!store->is_write && !is_referenced(&store->memory)) {
            remove_store(self, store);
        }
    }
}

const view *trace_find_view(trace *self, const PyObject *object) {
    const trace_binding *found = trace_find_object(self, object);
    for (const trace_binding *leaf = self->leaves; !found && leaf < self->leaves + self->leaf_count; leaf++) {
        found = leaf->memory.object == object ? leaf : NULL;
    }
    return found ? &found->memory : NULL;
}

trace_binding *trace_find_overlap(trace *self, const view *memory) {
    for (trace_binding *store = self->stores; store < self->stores + self->store_count; store++) {
        if (view_may_overlap(&store->memory, memory)) {
            return store;
        }
    }
    return NULL;
}

/* Sets `is_live` for the nodes that some stores need, and returns the length of their graph. */
static Py_ssize_t mark_live(trace *self, const trace_binding *stores, unsigned count) {
    for (unsigned index = 0; index < self->node_count; index++) {
        self->nodes[index].is_live = false;
    }
    for (unsigned store = 0; store < count; store++) {
        self->nodes[stores[store].node].is_live = true;
    }
    Py_ssize_t length = 0;
    for (const trace_node *node = self->nodes + self->node_count; node-- > self->nodes;) {
        for (unsigned index = 0; node->is_live && index < node->count; index++) {
            self->nodes[node->arguments[index]].is_live = true;
        }
        length += node->is_live ? 1 + node->count : 0;
    }
    return length;
}

bool trace_reads(trace *self, const view *memory, bool unless_same) {
    bool is_marked = false;
    for (const trace_binding *leaf = self->leaves; leaf < self->leaves + self->leaf_count; leaf++) {
        if (!view_may_overlap(&leaf->memory, memory) ||
            (unless_same && view_is_same(&leaf->memory, memory))) {
            continue;
        }
        if (!is_marked) {
            mark_live(self, self->stores, self->store_count);
            is_marked = true;
        }
        if (self->nodes[leaf->node].is_live) {
            return true;
        }
    }
    return false;
}

/* ---- Computing ---- */

/* A call of a kernel that is being put together. fusel/_tracing/kernels.py describes the graph. */
typedef struct batch {
    PyObject *graph;
    Py_ssize_t length;
    size_t input_count;
    PyObject *operands[TRACE_MAX_NODES + 1]; /* owned: the inputs, and then a tuple of the outputs */
} batch;

static void append(batch *work, PyObject *item) {
    PyTuple_SET_ITEM(work->graph, work->length++, item);
}

static void append_nodes(trace *self, batch *work) {
    trace_index count = 0;
    for (trace_node *node = self->nodes; node < self->nodes + self->node_count; node++) {
        if (!node->is_live) {
            continue;
        }
        node->number = count++;
        append(work, Py_NewRef(node->count ? node->detail : Py_None));
        for (unsigned index = 0; index < node->count; index++) {
            append(work, PyLong_FromLong(self->nodes[node->arguments[index]].number));
        }
        if (!node->count) {
            work->operands[work->input_count++] =
                node->detail ? Py_NewRef(node->detail) : view_as_operand(&self->leaves[node->leaf].memory);
        }
    }
}

static bool observe(const trace *self, const batch *work) {
    PyObject *indexes = PyList_New(0);
    PyObject *inputs = PyList_New(0);
    for (unsigned index = 0; !PyErr_Occurred() && index < self->node_count; index++) {
        PyObject *number = self->nodes[index].is_live ? PyLong_FromLong(index) : NULL;
        (void)(number && PyList_Append(indexes, number));
        Py_XDECREF(number);
    }
    for (size_t input = 0; !PyErr_Occurred() && input < work->input_count; input++) {
        PyList_Append(inputs, work->operands[input]);
    }
    bool has_run =
        !PyErr_Occurred() &&
        core_succeeded(PyObject_CallFunctionObjArgs(trace_get(self, TRACE_ON_RUN), work->graph, indexes,
                                                    inputs, work->operands[work->input_count], NULL));
    Py_XDECREF(indexes);
    Py_XDECREF(inputs);
    return has_run;
}

static bool has_same_items(PyObject *a, PyObject *b) {
    return Py_SIZE(a) == Py_SIZE(b) && memcmp(PySequence_Fast_ITEMS(a), PySequence_Fast_ITEMS(b),
                                              (size_t)Py_SIZE(a) * sizeof(PyObject *)) == 0;
}

/* Most calls have the graph of the one before, which takes less to tell than a graph's hash does. */
static PyObject *find_kernel(PyObject *graph) {
    static PyObject *kernel_of;
    static PyObject *latest; /* a graph and its kernel, or NULL while a thread has taken them out */
    PyObject *pair = shared_swap(&latest, NULL);
    PyObject *fused = NULL;
    if (pair && has_same_items(PyTuple_GET_ITEM(pair, 0), graph)) {
        fused = Py_NewRef(PyTuple_GET_ITEM(pair, 1));
    } else if (core_import(&kernel_of, "fusel._tracing.kernels", "kernel_of")) {
        fused = PyObject_CallOneArg(kernel_of, graph);
        Py_XSETREF(pair, fused ? PyTuple_Pack(2, graph, fused) : NULL);
    }
    Py_XDECREF(shared_swap(&latest, pair));
    return fused;
}

static bool launch(trace *self, const batch *work) {
    static PyObject *out;
    if (trace_get(self, TRACE_ON_RUN) != Py_None) {
        self->has_launched = true;
        return observe(self, work);
    }
    if (!core_import(&out, "fusel._tracing.kernels", "OUT")) {
        return false;
    }
    PyObject *fused = find_kernel(work->graph);
    self->has_launched = fused != NULL;
    vectorcallfunc call =
        fused && PyVectorcall_Function(fused) == call_run ? call_run_uncounted : PyObject_Vectorcall;
    bool has_run = fused && core_succeeded(call(fused, work->operands, work->input_count, out));
    Py_XDECREF(fused);
    return has_run;
}

static bool launch_and_attach(trace *self, const batch *work) {
    tensor_set_grad_mode(false);
    bool has_run = launch(self, work);
    tensor_set_grad_mode(true);
    return has_run && trace_attach_gradients(self, work->graph, work->operands, work->input_count);
}

static bool is_pending_cpu_tensor(const trace_binding *store) {
    return store->memory.kind == VIEW_TENSOR && !store->memory.buffer && !store->is_write;
}

/* Most pending tensors are never written, so only those that are about to be get memory that is in use. */
static bool recycle_memory(trace *self) {
    for (trace_binding *store = self->stores; store < self->stores + self->store_count; store++) {
        view *memory = &store->memory;
        int64_t shift = 0;
        if (is_pending_cpu_tensor(store) &&
            !tensor_recycle(memory->object, memory->end - memory->first, &shift)) {
            return false;
        }
        memory->address += (uintptr_t)shift;
        memory->first += (uintptr_t)shift;
        memory->end += (uintptr_t)shift;
    }
    return true;
}

static bool run(trace *self, const trace_binding *stores, unsigned count) {
    batch work;
    work.graph = PyTuple_New(1 + mark_live(self, stores, count) + count);
    work.length = 0;
    work.input_count = 0;
    PyObject *outputs = work.graph ? PyTuple_New(count) : NULL;
    if (outputs) {
        append(&work, Py_NewRef(trace_get(self, TRACE_OPTIONS)));
        append_nodes(self, &work);
        for (unsigned store = 0; store < count; store++) {
            const view *memory = &stores[store].memory;
            if (is_pending_cpu_tensor(&stores[store])) {
                // NOLINTNEXTLINE(performance-no-int-to-ptr)
                result_prefer_huge_pages((void *)memory->first, memory->end - memory->first);
            }
            append(&work, PyLong_FromLong(self->nodes[stores[store].node].number));
            PyTuple_SET_ITEM(outputs, store, view_as_operand(memory));
        }
    }
    work.operands[work.input_count] = outputs;
    /* A kernel that was ended early would leave arrays that the plain function could never have had. */
    gil_defers_signals = true;
    bool has_run = !PyErr_Occurred() && (self->has_gradients ? launch_and_attach : launch)(self, &work);
    gil_defers_signals = false;
    for (size_t index = 0; index <= work.input_count; index++) {
        Py_XDECREF(work.operands[index]);
    }
    Py_XDECREF(work.graph);
    return has_run;
}

static void clear(trace *self) {
    while (self->store_count) {
        Py_DECREF(self->stores[--self->store_count].memory.object);
    }
    while (self->leaf_count) {
        Py_DECREF(self->leaves[--self->leaf_count].memory.object);
    }
    while (self->node_count) {
        Py_XDECREF(self->nodes[--self->node_count].detail);
    }
    self->op_count = 0;
    self->most_passes = 0;
    self->has_gradients = false;
}

void trace_abandon(trace *self) {
    for (const trace_binding *store = self->stores; store < self->stores + self->store_count; store++) {
        if (!store->is_write && !store->memory.buffer) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            memset((void *)store->memory.first, 0, store->memory.end - store->memory.first);
        }
    }
    clear(self);
}

/* A kernel that writes to an existing array may have changed its own inputs. */
static bool can_try_again(const trace *self) {
    bool can = !PyErr_ExceptionMatches(PyExc_Exception) || PyErr_ExceptionMatches(PyExc_RecursionError);
    for (unsigned store = 0; store < self->store_count; store++) {
        can &= !self->stores[store].is_write;
    }
    return can || !self->has_launched;
}

bool trace_compute(trace *self) {
    bool was_busy = self->is_busy;
    self->is_busy = true;
    trace_sweep(self);
    self->has_launched = false;
    /* While an op is being recorded, it holds the addresses of its arguments, so no memory may move. */
    bool has_run = self->store_count == 0 ||
                   ((was_busy || recycle_memory(self)) && run(self, self->stores, self->store_count));
    if (has_run) {
        clear(self);
    } else if (!can_try_again(self)) {
        trace_abandon(self);
    }
    self->is_busy = was_busy;
    return has_run;
}

static bool report_cut(const trace *self, const char *reason) {
    PyObject *callback = trace_get(self, TRACE_ON_CUT);
    return callback == Py_None || core_succeeded(PyObject_CallFunction(callback, "s", reason));
}

bool trace_compute_one(trace *self, trace_binding *store, const char *reason) {
    if (!run(self, store, 1)) {
        return false;
    }
    trace_index index = store->node;
    Py_DECREF(self->nodes[index].detail);
    self->nodes[index] = bind_leaf(self, &store->memory, index);
    remove_store(self, store);
    return report_node(self, index, self->leaves[self->leaf_count - 1].memory.object) &&
           report_cut(self, reason);
}

bool trace_cut(trace *self, const char *reason) {
    trace_sweep(self);
    bool has_stores = self->store_count > 0;
    return trace_compute(self) && (!has_stores || report_cut(self, reason));
}

bool trace_report_stop(const trace *self, PyObject *subject) {
    PyObject *callback = trace_get(self, TRACE_ON_STOP);
    return callback == Py_None || core_succeeded(PyObject_CallOneArg(callback, subject));
}

bool trace_stop(trace *self, PyObject *subject) {
    trace_sweep(self);
    bool has_stores = self->store_count > 0;
    return trace_compute(self) && (!has_stores || trace_report_stop(self, subject));
}

/* Another thread's state may be freed at any time, so only this thread's own is read. */
static bool is_only_thread(void) {
    PyThreadState *own = PyThreadState_Get();
    return PyInterpreterState_ThreadHead(PyInterpreterState_Get()) == own && !PyThreadState_Next(own);
}

bool trace_publish(trace *self) {
    return !self->node_count || is_only_thread() ||
           trace_cut(self, "another thread could see what is stored here");
}
