/* The trace: the ops that a jitted function has called, and that have not been computed yet.
 *
 * The result of a recorded op is a real array, whose memory has not been written. It is called pending. A
 * store says which node of the trace that memory is to get, and a write to an existing array is a store too.
 * So Python needs no stand-in, and a pending array can go into any variable or container. The price is one
 * rule: before any code can read pending memory, or change memory that a node reads, the trace must be
 * computed. hooks.c sees to that.
 *
 * A pending array that only its store refers to is dropped, and its memory is never touched. That is the
 * fusion.
 *
 * Nodes read memory as it was before any store, which is also how a kernel treats outputs that overlap its
 * inputs. */
#ifndef PYTHON_TRACING_TRACE_H
#define PYTHON_TRACING_TRACE_H

#include "python/extension/tracing/view.h"

enum { TRACE_MAX_ARGUMENTS = 8, TRACE_MAX_NODES = 512, TRACE_MAX_LEAVES = 80, TRACE_MAX_STORES = 40 };

typedef uint16_t trace_index;

typedef struct trace_node {
    /* Owned. An op has a Kernel with one output and `count` inputs. An input has no arguments, and has a
     * Python number here, or NULL if it is a leaf. */
    PyObject *detail;
    uint8_t count;
    trace_index arguments[TRACE_MAX_ARGUMENTS];
    trace_index leaf;
    uint16_t cost;       /* about the instructions for an element, of the node and all that it depends on */
    uint16_t passes;     /* the longest chain of reductions along axes that ends at the node */
    bool is_elementwise; /* and so is all that it depends on */
    bool reduces_axes;   /* it is a reduction that leaves some axes */
    bool is_zero_d;
    bool has_gradient;
    bool is_live;
    trace_index number; /* while a graph is being made from the nodes */
} trace_node;

/* A view with a node: for a leaf, the node that reads it, and for a store, the node that is to be written to
 * it. */
typedef struct trace_binding {
    view memory; /* owns its object */
    trace_index node;
    bool is_write; /* the store's array existed before, so the store counts whether or not the array is
                      referenced */
} trace_binding;

/* The items of a `Settings` of fusel/_tracing/settings.py, which explains them. */
typedef enum trace_setting {
    TRACE_OPTIONS,
    TRACE_ON_STOP,
    TRACE_ON_CUT,
    TRACE_ON_NODE,
    TRACE_ON_RUN,
    TRACE_ON_GRADIENT_KERNEL,
    TRACE_SETTING_COUNT
} trace_setting;

typedef struct trace {
    PyObject *settings; /* owned: what the outermost jitted function has asked for */
    bool is_busy; /* the trace is being changed, so a jitted function that a signal handler calls must leave
                     it alone */
    bool is_torch;
    bool has_gradients;   /* some leaf has a gradient; no store is then a write */
    PyObject *history;    /* owned: a `History` of fusel/_tracing/gradients.py, or NULL until one is needed */
    unsigned depth;       /* how many jitted functions are running; the history lasts as long as any is */
    bool is_ending;       /* the outermost of them has returned, and what it left pending is being computed */
    bool has_launched;    /* the latest attempt to compute got as far as its kernel */
    bool has_given_bool;  /* it was last computed for a NumPy bool, so a test of one is the cause to report */
    unsigned most_passes; /* of any node */
    unsigned op_count;
    unsigned node_count;
    unsigned leaf_count;
    unsigned store_count;
    trace_binding stores[TRACE_MAX_STORES];
    trace_binding leaves[TRACE_MAX_LEAVES];
    trace_node nodes[TRACE_MAX_NODES];
} trace;

extern _Thread_local trace trace_of_thread;

static inline PyObject *trace_get(const trace *self, trace_setting setting) {
    return PyTuple_GET_ITEM(self->settings, setting);
}

/* ---- trace.c ---- */

/* The store whose array is this very object, or NULL. */
static inline trace_binding *trace_find_object(trace *self, const PyObject *object) {
    for (trace_binding *store = self->stores; store < self->stores + self->store_count; store++) {
        if (store->memory.object == object) {
            return store;
        }
    }
    return NULL;
}

/* Whether an object is a pending tensor that is to get a `grad_fn`. */
static inline bool trace_owes_gradient(trace *self, const PyObject *object) {
    const trace_binding *store = self->has_gradients ? trace_find_object(self, object) : NULL;
    return store && store->memory.has_gradient;
}

/* The view that the trace has of this very object, or NULL. Reading a tensor again would cost far more. */
const view *trace_find_view(trace *self, const PyObject *object);
/* The first store that may share a byte with a view, or NULL. */
trace_binding *trace_find_overlap(trace *self, const view *memory);
/* Whether a node that some store needs may read a byte of a view. With `unless_same`, that very view does not
 * count. */
bool trace_reads(trace *self, const view *memory, bool unless_same);
/* Drops the stores whose arrays the program no longer refers to. */
void trace_sweep(trace *self);

/* The caller has made sure that there is room. Each takes a new reference to what it is given. */
bool trace_add_node(trace *self, trace_node node, trace_index *added);
bool trace_add_leaf(trace *self, const view *memory, trace_index *added);
void trace_add_store(trace *self, const view *memory, trace_index node, bool is_write);

/* Computes all the stores in one call, and empties the trace. If Ctrl-C or the limit on recursion makes that
 * fail, and it is safe to try again, the trace stays as it is. After any other failure it is abandoned. */
bool trace_compute(trace *self);
/* Empties the trace. Its pending arrays get zeros, so that they show nothing of what their memory held. */
void trace_abandon(trace *self);
/* Computes one store that is no write, in a trace that has no gradients. Its node then reads the result, and
 * all other indexes stay as they are. */
bool trace_compute_one(trace *self, trace_binding *store, const char *reason);
/* These report why the trace must be computed, unless there turns out to be nothing to compute, and compute
 * it. */
bool trace_cut(trace *self, const char *reason);
bool trace_stop(trace *self, PyObject *subject);
/* Tells `explain` and `strict` of something that is not fused. */
bool trace_report_stop(const trace *self, PyObject *subject);
/* Must come before a store to anything that another thread may be watching, such as an attribute or a list.
 */
bool trace_publish(trace *self);

/* ---- gradients.c ---- */

/* Gives a `grad_fn` to the outputs of a graph that has just been run. They are a tuple after its inputs. */
bool trace_attach_gradients(trace *self, PyObject *graph, PyObject *const *operands, size_t input_count);
/* Must come before a write to any object, which may be a tensor that a `grad_fn` has saved. */
bool trace_before_write(trace *self, PyObject *target);

/* ---- move.c ---- */

/* Tries to express another view of a store's memory by the same ops on views of their inputs. Sets
 * `is_moved`. */
bool trace_move_view(trace *self, const trace_binding *store, const view *wanted, bool *is_moved,
                     trace_index *node);

#endif
