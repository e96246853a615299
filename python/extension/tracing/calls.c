/* The hooks of calls. A call goes to an Operation if fusel knows its function, to a rewritten copy if the
 * function is the user's, and otherwise to the function itself, once the trace has been computed. */
#include <stdatomic.h>

#include "python/extension/tracing/hooks.h"

/* The key of a callable in the table of routes. A built-in is known by its C definition, since reading it
 * from an object makes a new bound method each time. The key of a method is odd. */
static uintptr_t key_of(PyObject *callable, bool is_bound) {
    if (Py_IS_TYPE(callable, &PyMethodDescr_Type)) {
        return (uintptr_t)((PyMethodDescrObject *)callable)->d_method + 1;
    }
    return PyCFunction_Check(callable) ? (uintptr_t)((PyCFunctionObject *)callable)->m_ml + is_bound
                                       : (uintptr_t)callable;
}

/* Returns NULL, with no exception, if there is no route. */
static PyObject *look_up(uintptr_t key) {
    static PyObject *routes;
    PyObject *number =
        core_import(&routes, "fusel._tracing.routes", "ROUTES") ? PyLong_FromSize_t(key) : NULL;
    PyObject *found = number ? shared_get_value(routes, number) : NULL;
    Py_XDECREF(number);
    return found;
}

/* The routes of a library are added once the program has imported it. The count is noted only afterwards, so
 * that another thread waits for those imports too, and does not go on with half of the routes. */
static bool notice_imports(void) {
    static _Atomic Py_ssize_t module_count;
    static PyObject *add_libraries;
    Py_ssize_t count = PyDict_GET_SIZE(PyImport_GetModuleDict());
    if (count == module_count) {
        return true;
    }
    bool are_added = core_import(&add_libraries, "fusel._tracing.routes", "add_libraries") &&
                     core_succeeded(PyObject_CallNoArgs(add_libraries));
    module_count = count;
    return are_added;
}

/* No other thread has the copy yet, so its fields are set directly. Without the GIL, PyFunction_SetDefaults
 * and its kin stop every thread. */
static PyObject *with_code(PyObject *function, PyObject *code) {
    const PyFunctionObject *given = (PyFunctionObject *)function;
    PyFunctionObject *copy =
        (PyFunctionObject *)PyFunction_NewWithQualName(code, given->func_globals, given->func_qualname);
    if (copy) {
        copy->func_defaults = Py_XNewRef(given->func_defaults);
        copy->func_kwdefaults = Py_XNewRef(given->func_kwdefaults);
        copy->func_closure = Py_XNewRef(given->func_closure);
    }
    return (PyObject *)copy;
}

static PyObject *bind(PyObject *routed, PyObject *receiver) {
    PyObject *method = routed ? PyMethod_New(routed, receiver) : NULL;
    Py_XDECREF(routed);
    return method;
}

/* Any code may resume a generator, so a rewritten one is put inside another, which
 * fusel/_tracing/generators.py makes. */
static PyObject *guard_generator(PyObject *function) {
    static PyObject *guard;
    PyObject *guarded = function && core_import(&guard, "fusel._tracing.generators", "guard")
                            ? PyMethod_New(guard, function)
                            : NULL;
    Py_XDECREF(function);
    return guarded;
}

/* A code object's route is its rewritten copy, or None if it is to run as it is. */
static PyObject *route_function(PyObject *function) {
    static PyObject *route_code;
    PyObject *code = look_up((uintptr_t)PyFunction_GET_CODE(function));
    if (!code && !PyErr_Occurred() && core_import(&route_code, "fusel._tracing.routes", "route_code") &&
        core_succeeded(PyObject_CallOneArg(route_code, function))) {
        code = look_up((uintptr_t)PyFunction_GET_CODE(function));
    }
    PyObject *routed = code && code != Py_None ? with_code(function, code) : NULL;
    bool is_generator = routed && ((PyCodeObject *)code)->co_flags & CO_GENERATOR;
    Py_XDECREF(code);
    return is_generator ? guard_generator(routed) : routed;
}

/* Takes over a route from the table. A Python function there is a lowering, which is rewritten like the
 * user's own. */
static PyObject *follow(PyObject *found) {
    if (PyFunction_Check(found)) {
        Py_SETREF(found, route_function(found));
    }
    return found;
}

/* Returns NULL, with no exception, for a callable that fusel knows nothing about. */
static PyObject *find_route(PyObject *callable) {
    static PyObject *call_name;
    if (Py_IS_TYPE(callable, &operation_type)) {
        return Py_NewRef(callable);
    }
    if (PyMethod_Check(callable)) {
        return bind(find_route(PyMethod_GET_FUNCTION(callable)), PyMethod_GET_SELF(callable));
    }
    PyObject *found = look_up(key_of(callable, false));
    if (found) {
        return follow(found);
    }
    if (PyErr_Occurred() || PyFunction_Check(callable)) {
        return PyErr_Occurred() ? NULL : route_function(callable);
    }
    if (PyCFunction_Check(callable)) {
        found = PyCFunction_GET_SELF(callable) ? look_up(key_of(callable, true)) : NULL;
        return found ? bind(follow(found), PyCFunction_GET_SELF(callable)) : NULL;
    }
    PyObject *method =
        shared_intern(&call_name, "__call__") ? shared_get_member(Py_TYPE(callable), call_name) : NULL;
    PyObject *routed = method && (PyFunction_Check(method) || core_succeeded(look_up((uintptr_t)method)))
                           ? bind(find_route(method), callable)
                           : NULL;
    Py_XDECREF(method);
    return routed;
}

/* (function, *arguments): calls an unknown function, and reports it if it gets an array or something is
 * pending. */
static PyObject *call_unknown(PyObject *Py_UNUSED(module), PyObject *const *values, Py_ssize_t count,
                              PyObject *keywords) {
    trace *self = &trace_of_thread;
    PyObject *receiver = PyCFunction_Check(values[0]) ? PyCFunction_GET_SELF(values[0])
                         : PyMethod_Check(values[0])  ? PyMethod_GET_SELF(values[0])
                                                      : NULL;
    bool has_array = receiver && view_is_array(receiver);
    for (Py_ssize_t index = 1; index < count + (keywords ? PyTuple_GET_SIZE(keywords) : 0); index++) {
        has_array |= view_is_array(values[index]);
    }
    bool has_way = has_array ? trace_compute(self) && trace_report_stop(self, values[0])
                             : hooks_make_way(self, values[0]);
    return has_way ? PyObject_Vectorcall(values[0], values + 1, (size_t)count - 1, keywords) : NULL;
}

PyObject *hooks_route(PyObject *callable) {
    static PyObject *reporter;
    trace *self = &trace_of_thread;
    bool was_busy = self->is_busy;
    self->is_busy = true;
    PyObject *routed = notice_imports() ? find_route(callable) : NULL;
    self->is_busy = was_busy;
    if (routed || PyErr_Occurred()) {
        return routed;
    }
    if (trace_get(self, TRACE_ON_STOP) == Py_None) {
        return hooks_make_way(self, callable) ? Py_NewRef(callable) : NULL;
    }
    return core_import(&reporter, "fusel._core", "call_unknown") ? PyMethod_New(reporter, callable) : NULL;
}

/* (callable): just before it is called, with its arguments ready. */
static PyObject *route(PyObject *Py_UNUSED(module), PyObject *callable) {
    return hooks_route(callable);
}

/* ---- Jitted functions ---- */

/* What the function has written is written even if it raises. An error in computing that takes the place of
 * its own. */
static PyObject *finish(trace *self, PyObject *result) {
    enum { MOST_ATTEMPTS = 3 };
    for (int attempt = 0; self->node_count && attempt < MOST_ATTEMPTS; attempt++) {
        PyObject *type = NULL;
        PyObject *value = NULL;
        PyObject *traceback = NULL;
        PyErr_Fetch(&type, &value, &traceback);
        if (trace_compute(self)) {
            PyErr_Restore(type, value, traceback);
            return result;
        }
        Py_XDECREF(type);
        Py_XDECREF(value);
        Py_XDECREF(traceback);
        Py_CLEAR(result);
    }
    trace_abandon(self);
    return result;
}

/* Runs rewritten code on behalf of any other, and computes the trace. The thread is never left without
 * settings, because greenlets may end such calls in any order. */
static PyObject *run_traced(trace *self, PyObject *settings, PyObject *action(PyObject *const *),
                            PyObject *const *values) {
    static PyObject *plain_settings;
    if (!PyTuple_Check(settings) || PyTuple_GET_SIZE(settings) != TRACE_SETTING_COUNT || self->is_busy) {
        core_fail(FUSEL_ERROR_VALUE, "a trace cannot start now, or with these settings");
        return NULL;
    }
    if (!core_import(&plain_settings, "fusel._tracing.settings", "PLAIN") ||
        !hooks_make_way(self, values[0])) {
        return NULL;
    }
    PyObject *outer = self->settings ? self->settings : Py_NewRef(plain_settings);
    self->settings = Py_NewRef(settings);
    self->depth++;
    PyObject *result = action(values);
    self->is_ending = self->depth == 1;
    result = finish(self, result);
    self->is_ending = false;
    if (--self->depth == 0) {
        Py_CLEAR(self->history);
    }
    Py_SETREF(self->settings, outer);
    self->has_given_bool = false;
    return result;
}

/* `torch.compile` and some debuggers take over the running of every frame, and cannot follow rewritten code.
 */
static bool are_frames_intercepted(void) {
    return _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Get()) != _PyEval_EvalFrameDefault;
}

static PyObject *call_routed(PyObject *const *values) {
    PyObject *routed = are_frames_intercepted() && !trace_of_thread.node_count ? Py_NewRef(values[0])
                                                                               : hooks_route(values[0]);
    PyObject *result = routed ? PyObject_Call(routed, values[1], values[2]) : NULL;
    Py_XDECREF(routed);
    return result;
}

/* (function, arguments, keywords, settings): runs a function under a trace. */
static HOOK(enter) {
    trace *self = &trace_of_thread;
    if (count != 4 || !PyTuple_Check(values[1]) || !PyDict_Check(values[2])) {
        core_fail(FUSEL_ERROR_TYPE, "enter takes a function, a tuple, a dict and the settings");
        return NULL;
    }
    if (self->is_busy) {
        return PyObject_Call(values[0], values[1], values[2]);
    }
    return run_traced(self, values[3], call_routed, values);
}

/* The route of `enter`: a jitted function that another one calls joins its trace, unless it wants other
 * settings. */
static HOOK(enter_from_trace) {
    static PyObject *can_join;
    PyObject *answer = count == 4 && core_import(&can_join, "fusel._tracing.settings", "can_join")
                           ? PyObject_CallFunctionObjArgs(can_join, values[3], trace_of_thread.settings, NULL)
                           : Py_NewRef(Py_False);
    if (!core_succeeded(answer) || PyErr_Occurred()) {
        return NULL;
    }
    return answer == Py_True ? call_routed(values) : enter(NULL, values, count);
}

static PyObject *next_item(PyObject *const *values) {
    PyObject *item = PyIter_Next(values[0]);
    if (!item && !PyErr_Occurred()) {
        PyErr_SetNone(PyExc_StopIteration);
    }
    return item;
}

/* (generator, settings): the next item of a rewritten generator, computed. */
static HOOK(resume) {
    if (count != 2 || !PyIter_Check(values[0])) {
        core_fail(FUSEL_ERROR_TYPE, "resume takes a generator and the settings");
        return NULL;
    }
    return run_traced(&trace_of_thread, values[1], next_item, values);
}

static PyObject *current_settings(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    return Py_NewRef(trace_of_thread.settings ? trace_of_thread.settings : Py_None);
}

static PyObject *route_key(PyObject *Py_UNUSED(module), PyObject *callable) {
    return PyLong_FromSize_t(key_of(callable, false));
}

PyMethodDef hooks_of_calls[] = {
    {"route", route, METH_O, NULL},
    {"route_key", route_key, METH_O, NULL},
    {"call_unknown", CORE_METHOD(call_unknown), METH_FASTCALL | METH_KEYWORDS, NULL},
    {"resume", CORE_METHOD(resume), METH_FASTCALL, NULL},
    {"current_settings", current_settings, METH_NOARGS, NULL},
    {"enter", CORE_METHOD(enter), METH_FASTCALL, NULL},
    {"enter_from_trace", CORE_METHOD(enter_from_trace), METH_FASTCALL, NULL},
    {0},
};
