/* Records a call that has a rule. Whatever can go wrong in the call is found before anything is recorded, and
 * the call is then left to its library, which raises its own error at the right time. */
#include "python/extension/result.h"
#include "python/extension/tracing/rule.h"

enum {
    /* A costly value that is broadcast to this many times its size is computed first, and only once. */
    LEAST_COSTLY_BROADCAST = 4,
    LEAST_BROADCAST_COST = 8,
    LEAST_BROADCAST_ELEMENTS = 1 << 12,
    MOST_METAL_ARRAYS = 24
};

typedef struct recorder {
    trace *self;
    const rule *how;
    rule_arguments *arguments;
    const view *target; /* NULL unless the call writes to an argument */
    const view *tensor; /* NULL unless the results are tensors; else any one among the arguments */
    bool has_gradients; /* some argument has one */
    bool has_restarted; /* the trace has been computed, so the nodes that were found are gone */
} recorder;

static const view *view_at(const recorder *work, size_t position) {
    return work->arguments->arrays >> position & 1 ? &work->arguments->views[position] : NULL;
}

/* To PyTorch, a NumPy scalar is a Python number. */
static bool is_taken_as_number(const recorder *work, const view *array) {
    return array->kind == VIEW_SCALAR && (work->how->traits & RULE_TORCH_PROMOTION);
}

/* ---- Whether the call can be recorded ---- */

/* The error state and PyTorch's modes can change only in unknown code, which empties the trace first. So they
 * are checked at a trace's first op. NumPy's state is immutable, so the same one needs no second check. */
static bool is_fusing_allowed(bool is_torch) {
    static PyObject *checks[2];
    static PyObject *state_variable;
    static PyObject *allowed_state;
    PyObject *state = NULL;
    if (!is_torch && (!core_import(&state_variable, "fusel._tracing.modes", "ERROR_STATE") ||
                      PyContextVar_Get(state_variable, NULL, &state) < 0)) {
        return false;
    }
    if (state && state == shared_load(&allowed_state)) {
        return core_succeeded(state);
    }
    PyObject *check = core_import(&checks[is_torch], "fusel._tracing.modes",
                                  is_torch ? "torch_allows_fusing" : "numpy_allows_fusing");
    PyObject *answer = check ? PyObject_CallNoArgs(check) : NULL;
    bool is_allowed = answer == Py_True;
    if (is_allowed && state) {
        Py_XDECREF(shared_swap(&allowed_state, Py_NewRef(state)));
    }
    Py_XDECREF(answer);
    Py_XDECREF(state);
    return is_allowed;
}

static bool are_gradients_allowed(void) {
    static PyObject *check;
    PyObject *answer = core_import(&check, "fusel._tracing.modes", "torch_allows_gradients")
                           ? PyObject_CallNoArgs(check)
                           : NULL;
    return core_succeeded(answer) && answer == Py_True;
}

static bool has_writes(const trace *self) {
    bool has_any = false;
    for (unsigned store = 0; store < self->store_count; store++) {
        has_any |= self->stores[store].is_write;
    }
    return has_any;
}

static bool is_for_metal(const recorder *work) {
    PyObject *device = PyTuple_GET_ITEM(trace_get(work->self, TRACE_OPTIONS), 0);
    return (work->tensor && work->tensor->buffer) ||
           (device != Py_None &&
            PyUnicode_CompareWithASCIIString(device, fusel_device_name(FUSEL_DEVICE_METAL)) == 0);
}

static bool make_room(recorder *work) {
    trace *self = work->self;
    bool is_torch = work->how->traits & RULE_TORCH;
    size_t most = work->arguments->count + work->how->result_count;
    trace_sweep(self);
    if (self->node_count && self->is_torch != is_torch) {
        return trace_cut(self, "the ops that follow are another library's");
    }
    if (work->has_gradients && has_writes(self)) {
        return trace_cut(self, "the ops that follow need gradients, and those before write");
    }
    /* A backward pass has an output for each input. */
    size_t metal_arrays = (self->leaf_count + self->store_count + most) * (self->has_gradients ? 2 : 1);
    bool is_full = self->node_count + 4 * TRACE_MAX_ARGUMENTS > TRACE_MAX_NODES ||
                   self->leaf_count + 2 * TRACE_MAX_ARGUMENTS > TRACE_MAX_LEAVES ||
                   self->store_count + work->how->result_count > TRACE_MAX_STORES ||
                   (is_for_metal(work) && metal_arrays > MOST_METAL_ARRAYS);
    return !is_full || trace_cut(self, "the kernel is long enough");
}

/* Most ops have dense arrays of one shape, and their results are then like those. */
static bool copy_dense_shape(const recorder *work, const rule_result *planned, fusel_result *result) {
    const view *model = NULL;
    for (unsigned index = 0; index < planned->count; index++) {
        const view *array = view_at(work, planned->positions[index]);
        if (array && array->rank &&
            (!view_is_dense(array) || (model && !view_has_shape(array, model->rank, model->shape)))) {
            return false;
        }
        model = array && array->rank ? array : model;
    }
    result->rank = model ? model->rank : 0;
    result->elements = model ? model->elements : 1;
    for (int axis = 0; axis < result->rank; axis++) {
        result->shape[axis] = model->shape[axis];
    }
    return true;
}

static fusel_operand operand_at(const recorder *work, size_t position) {
    const view *array = view_at(work, position);
    PyObject *number = work->arguments->values[position];
    if (array) {
        return is_taken_as_number(work, array) ? fusel_load_element(array->dtype, array->object + 1)
                                               : view_operand(array);
    }
    if (PyLong_CheckExact(number)) {
        return fusel_int(NULL, PyLong_AsLongLong(number));
    }
    return PyFloat_CheckExact(number) ? fusel_float(NULL, PyFloat_AS_DOUBLE(number))
                                      : fusel_complex(NULL, 0, 0);
}

/* Returns false if the arguments do not broadcast, an axis is wrong or an integer does not fit. */
static bool infer(const recorder *work, const rule_result *planned, fusel_result *result) {
    unsigned traits = work->how->traits;
    bool is_plain = (traits & (RULE_ELEMENTWISE | RULE_CHECKS_SCALARS)) == RULE_ELEMENTWISE &&
                    copy_dense_shape(work, planned, result);
    if (!is_plain) {
        fusel_operand inputs[TRACE_MAX_ARGUMENTS];
        for (unsigned index = 0; index < planned->count; index++) {
            inputs[index] = operand_at(work, planned->positions[index]);
        }
        fusel_call call = {.inputs = inputs, .input_count = planned->count};
        if (traits & RULE_TORCH_PROMOTION) {
            call.promotion = FUSEL_PROMOTION_TORCH;
            call.default_float = work->tensor ? work->tensor->default_float : FUSEL_NO_DTYPE;
        }
        if (fusel_infer_each(core_context(), planned->formula->expr, &call, result, NULL) != FUSEL_OK ||
            result->dtype != planned->dtype) {
            return false;
        }
    }
    result->dtype = planned->dtype;
    if (!is_plain && (traits & RULE_TORCH) && (traits & RULE_ELEMENTWISE) && result->rank <= VIEW_MAX_RANK) {
        view_lay_out_as_torch(work->arguments->views, work->arguments->arrays, result);
    }
    for (int64_t axis = result->rank - 1, stride = 1; (is_plain || (traits & RULE_C_ORDER)) && axis >= 0;
         stride *= result->shape[axis--]) {
        result->strides[axis] = stride;
    }
    return result->rank <= VIEW_MAX_RANK && result->elements > 0;
}

/* Writing to a pending tensor that has no view only gives it another node, which autograd need not know. */
static bool is_target_unseen(const recorder *work) {
    const trace_binding *store = trace_find_object(work->self, work->target->object);
    return store && !store->is_write && !tensor_has_views(work->target->object);
}

/* An operand that overlaps the target in another way would have to be copied, and PyTorch may refuse it. */
static bool can_write(const recorder *work, const fusel_result *result) {
    bool can = view_has_shape(work->target, result->rank, result->shape) && view_is_writable(work->target) &&
               (!(work->has_gradients || work->self->has_gradients) || is_target_unseen(work));
    for (size_t position = 0; can && position < work->arguments->count; position++) {
        const view *array = view_at(work, position);
        can = !array || !view_may_overlap(array, work->target) || view_is_same(array, work->target);
    }
    return can;
}

/* Autograd refuses some views whose base has been written to, and says so when asked for their `grad_fn`. A
 * tensor that is in the trace has been asked already, or is new. */
static bool have_sound_histories(const recorder *work) {
    static PyObject *name;
    bool are_sound = shared_intern(&name, "grad_fn");
    for (size_t position = 0; are_sound && position < work->arguments->count; position++) {
        const view *array = view_at(work, position);
        are_sound = !array || !array->has_gradient || trace_find_view(work->self, array->object) ||
                    core_succeeded(PyObject_GetAttr(array->object, name));
    }
    PyErr_Clear();
    return are_sound;
}

/* ---- Arguments ---- */

static bool restart(recorder *work, const char *reason) {
    work->has_restarted = true;
    return trace_cut(work->self, reason);
}

static bool is_costly_broadcast(const trace *self, const trace_binding *store, const view *array,
                                int64_t elements) {
    const trace_node *node = &self->nodes[store->node];
    return !store->is_write && node->is_elementwise && node->cost >= LEAST_BROADCAST_COST &&
           elements >= LEAST_BROADCAST_ELEMENTS && elements >= LEAST_COSTLY_BROADCAST * array->elements;
}

static bool find_array(recorder *work, const view *array, int64_t elements, trace_index *node) {
    trace *self = work->self;
    for (trace_binding *store = NULL; (store = trace_find_overlap(self, array));) {
        bool is_found = view_is_same(&store->memory, array);
        *node = store->node;
        if (is_costly_broadcast(self, store, array, elements)) {
            is_found = false;
        } else if (!is_found && !store->is_write && !trace_move_view(self, store, array, &is_found, node)) {
            return false;
        }
        if (is_found) {
            return true;
        }
        if (store->is_write) {
            return restart(work, "an array that has been written to is read through another view");
        }
        const char *reason = "a value is computed once, because it is broadcast or read through another view";
        if (self->has_gradients) {
            return restart(work, reason);
        }
        if (!trace_compute_one(self, store, reason)) {
            return false;
        }
    }
    return trace_add_leaf(self, array, node);
}

static bool add_number(trace *self, PyObject *number, trace_index *node) {
    return number &&
           trace_add_node(self, (trace_node){.detail = number, .is_elementwise = true, .is_zero_d = true},
                          node);
}

static bool find_argument(recorder *work, size_t position, int64_t elements, trace_index *node) {
    const view *array = view_at(work, position);
    if (!array) {
        return add_number(work->self, work->arguments->values[position], node);
    }
    if (!is_taken_as_number(work, array)) {
        return find_array(work, array, elements, node);
    }
    PyObject *number = PyObject_CallMethod(array->object, "item", NULL);
    bool is_added = add_number(work->self, number, node);
    Py_XDECREF(number);
    return is_added;
}

/* Makes sure that nothing pending overlaps the target, unless it is the very same view. */
static bool clear_target(recorder *work) {
    trace *self = work->self;
    trace_binding *store = trace_find_overlap(self, work->target);
    if (store && !view_is_same(&store->memory, work->target)) {
        return store->is_write
                   ? trace_cut(self, "two writes overlap")
                   : trace_compute_one(self, store, "part of a value is written to") && clear_target(work);
    }
    return !trace_reads(self, work->target, true) ||
           trace_cut(self, "what is written to is still to be read through another view");
}

static bool add_op(recorder *work, const rule_result *planned, const fusel_result *result,
                   trace_index *added) {
    trace_node node = {(PyObject *)planned->formula,   planned->count,
                       .cost = planned->cost,          .is_elementwise = work->how->traits & RULE_ELEMENTWISE,
                       .is_zero_d = result->rank == 0, .has_gradient = work->how->traits & RULE_HAS_GRADIENT};
    const view *first = view_at(work, planned->positions[0]);
    node.reduces_axes =
        !node.is_elementwise && !node.is_zero_d && first && first->elements > result->elements;
    do {
        work->has_restarted = false;
        for (unsigned index = 0; index < planned->count && !work->has_restarted; index++) {
            if (!find_argument(work, planned->positions[index], result->elements, &node.arguments[index])) {
                return false;
            }
        }
    } while (work->has_restarted);
    return trace_add_node(work->self, node, added);
}

/* ---- Results ---- */

static PyObject *store_in_target(recorder *work, const fusel_result *result) {
    trace *self = work->self;
    trace_index node = 0;
    if (!trace_before_write(self, work->target->object) || !clear_target(work) ||
        !add_op(work, work->how->results, result, &node) ||
        /* Finding the arguments may have computed the target, and then the write is left to PyTorch. */
        (self->has_gradients && !is_target_unseen(work)) ||
        (work->target->kind == VIEW_TENSOR && !tensor_bump_version(work->target->object))) {
        return NULL;
    }
    trace_binding *store = trace_find_overlap(self, work->target);
    if (store) {
        store->node = node;
        store->memory.has_gradient = self->nodes[node].has_gradient;
    } else {
        trace_add_store(self, work->target, node, true);
    }
    return Py_NewRef(work->target->object);
}

/* A NumPy scalar is immutable, but no code has seen a new one's value before the trace fills it in. */
static PyObject *allocate(const recorder *work, const fusel_result *result, bool is_scalar) {
    if (work->tensor) {
        return tensor_allocate(result, work->tensor->buffer != NULL);
    }
    PyObject *array = result_new_array(result);
    return is_scalar && array ? PyArray_Return((PyArrayObject *)array) : array;
}

static PyObject *store_in_new_array(recorder *work, const rule_result *planned, const fusel_result *result) {
    trace *self = work->self;
    bool is_scalar = work->how->traits & RULE_GIVES_SCALAR;
    /* There are only two bool scalars, and the scalars of added dtypes have their own layout. */
    bool is_needed_now = is_scalar && (result->dtype == FUSEL_BOOL || result->dtype == FUSEL_BF16 ||
                                       result->dtype == FUSEL_C32);
    trace_index node = 0;
    PyObject *made =
        add_op(work, planned, result, &node) ? allocate(work, result, is_scalar && !is_needed_now) : NULL;
    view memory;
    bool is_read =
        made && (work->tensor ? view_read_new_tensor(made, work->tensor, &memory) : view_read(made, &memory));
    if (!made || !(is_read || core_fail(FUSEL_ERROR_BACKEND, "a new result cannot be read"))) {
        Py_XDECREF(made);
        return NULL;
    }
    memory.has_gradient = self->nodes[node].has_gradient;
    trace_add_store(self, &memory, node, false);
    const char *reason = result->dtype == FUSEL_BOOL ? "a single True or False cannot be deferred"
                                                     : "a scalar of `ml_dtypes` cannot be deferred";
    if (is_needed_now && !trace_cut(self, reason)) {
        Py_CLEAR(made);
    }
    self->has_given_bool = is_needed_now && result->dtype == FUSEL_BOOL;
    return is_needed_now && made ? PyArray_Return((PyArrayObject *)made) : made;
}

static PyObject *store_results(recorder *work, const fusel_result *results) {
    if (work->target) {
        return store_in_target(work, results);
    }
    if (work->how->result_count == 1) {
        return store_in_new_array(work, work->how->results, results);
    }
    PyObject *tuple = PyTuple_New(work->how->result_count);
    for (unsigned index = 0; tuple && index < work->how->result_count; index++) {
        PyObject *made =
            make_room(work) ? store_in_new_array(work, &work->how->results[index], &results[index]) : NULL;
        PyTuple_SET_ITEM(tuple, index, made);
        if (!made) {
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

static PyObject *record(recorder *work) {
    trace *self = work->self;
    const rule *how = work->how;
    bool is_torch = how->traits & RULE_TORCH;
    for (size_t position = 0; position < work->arguments->count; position++) {
        const view *array = view_at(work, position);
        work->tensor =
            array && array->kind == VIEW_TENSOR && (!work->tensor || array->buffer) ? array : work->tensor;
        work->has_gradients |= array && array->has_gradient;
        if (array && is_taken_as_number(work, array) && trace_find_overlap(self, array)) {
            return NULL;
        }
    }
    work->target = how->target < 0 ? NULL : view_at(work, (size_t)how->target);
    if (!make_room(work) || (!self->node_count && !is_fusing_allowed(is_torch)) ||
        (work->has_gradients && !self->has_gradients && !are_gradients_allowed())) {
        return NULL;
    }
    self->is_torch = is_torch;
    fusel_result results[TRACE_MAX_ARGUMENTS];
    for (unsigned index = 0; index < how->result_count; index++) {
        if (!infer(work, &how->results[index], &results[index])) {
            return NULL;
        }
    }
    bool can_record =
        (!work->target || can_write(work, results)) && (!work->has_gradients || have_sound_histories(work));
    return can_record ? store_results(work, results) : NULL;
}

PyObject *operation_record(trace *self, operation *op, PyObject *const *values, size_t count,
                           PyObject *keywords, bool *is_alias) {
    rule_arguments arguments;
    arguments.values = values;
    arguments.count = count;
    arguments.keywords = keywords;
    self->is_busy = true;
    recorder work = {.self = self, .how = rule_find(self, op, &arguments), .arguments = &arguments};
    *is_alias = work.how && (work.how->traits & RULE_ALIAS);
    PyObject *result = work.how && work.how->result_count ? record(&work) : NULL;
    self->is_busy = false;
    return result;
}
