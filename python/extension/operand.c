/* Describes arrays, numbers and views to the library, without copying their elements. */
#include "python/extension/operand.h"

#include "python/extension/dtypes.h"

static const char *label(const fusel_operand *operand) {
    return operand->name ? operand->name : "out";
}

/* The room for the shape, which the strides follow. */
static int64_t *take_extents(Py_ssize_t rank, int64_t **extents, fusel_operand *operand) {
    if (rank > FUSEL_MAX_RANK) {
        core_fail(FUSEL_ERROR_LIMIT, "`%s` has %zd dimensions, and the limit is %d", label(operand), rank,
                  FUSEL_MAX_RANK);
        return NULL;
    }
    int64_t *taken = *extents;
    *extents += 2 * rank;
    operand->rank = (int)rank;
    operand->shape = taken;
    operand->strides = taken + rank;
    return taken;
}

static bool read_array(PyArrayObject *array, int64_t **extents, fusel_operand *operand) {
    operand->dtype = dtypes_from_numpy(PyArray_DESCR(array));
    if (operand->dtype == FUSEL_NO_DTYPE) {
        return core_fail(FUSEL_ERROR_TYPE, "`%s` has the dtype %S, which fusel does not compute in",
                         label(operand), PyArray_DESCR(array));
    }
    if (!operand->name && !PyArray_ISWRITEABLE(array)) {
        return core_fail(FUSEL_ERROR_VALUE, "`out` is read-only");
    }
    operand->flags = PyArray_ISBYTESWAPPED(array) ? FUSEL_BYTE_SWAPPED : 0;
    operand->data = PyArray_DATA(array);
    int64_t *taken = take_extents(PyArray_NDIM(array), extents, operand);
    for (int dimension = 0; taken && dimension < operand->rank; dimension++) {
        taken[dimension] = PyArray_DIM(array, dimension);
        taken[operand->rank + dimension] = PyArray_STRIDE(array, dimension);
    }
    return taken;
}

/* Past 64 bits an integer becomes a float, as it does in an expression. */
static bool read_integer(PyObject *object, fusel_operand *operand) {
    int overflow = 0;
    operand->dtype = FUSEL_SCALAR_INT;
    operand->integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow) {
        return true;
    }
    operand->integer = (int64_t)PyLong_AsUnsignedLongLong(object);
    if (!PyErr_Occurred()) {
        operand->flags = FUSEL_UNSIGNED;
        return true;
    }
    PyErr_Clear();
    *operand = fusel_float(operand->name, PyLong_AsDouble(object));
    return !PyErr_Occurred() ||
           core_fail(FUSEL_ERROR_OVERFLOW, "`%s` is too large even for a float", label(operand));
}

static bool read_view(PyObject *view, int64_t **extents, fusel_operand *operand) {
    PyObject *owner = NULL;
    PyObject *storage = NULL;
    PyObject *buffer = NULL;
    PyObject *position = NULL;
    PyObject *shape = NULL;
    PyObject *strides = NULL;
    int dtype = 0;
    if (!PyArg_ParseTuple(view, "OOiIOOO!O!", &owner, &storage, &dtype, &operand->flags, &buffer, &position,
                          &PyTuple_Type, &shape, &PyTuple_Type, &strides)) {
        return false;
    }
    operand->dtype = (fusel_dtype)dtype;
    operand->metal_buffer = PyLong_AsVoidPtr(buffer);
    if (operand->metal_buffer) {
        operand->metal_offset = PyLong_AsUnsignedLongLong(position);
    } else {
        operand->data = PyLong_AsVoidPtr(position);
    }
    int64_t size = (int64_t)fusel_dtype_size(operand->dtype);
    int64_t *taken = take_extents(PyTuple_GET_SIZE(shape), extents, operand);
    for (int dimension = 0; taken && dimension < operand->rank; dimension++) {
        taken[dimension] = PyLong_AsLongLong(PyTuple_GET_ITEM(shape, dimension));
        taken[operand->rank + dimension] = size * PyLong_AsLongLong(PyTuple_GetItem(strides, dimension));
    }
    return !PyErr_Occurred();
}

bool operand_read(PyObject *object, const char *name, int64_t **extents, fusel_operand *operand) {
    *operand = (fusel_operand){.name = name};
    if (PyArray_CheckExact(object)) {
        return read_array((PyArrayObject *)object, extents, operand);
    }
    if (PyLong_CheckExact(object)) {
        return read_integer(object, operand);
    }
    if (PyFloat_CheckExact(object)) {
        *operand = fusel_float(name, PyFloat_AS_DOUBLE(object));
    } else if (PyBool_Check(object)) {
        *operand = fusel_bool(name, object == Py_True);
    } else if (PyComplex_CheckExact(object)) {
        *operand = fusel_complex(name, PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
    } else {
        return PyArray_Check(object) ? read_array((PyArrayObject *)object, extents, operand)
                                     : read_view(object, extents, operand);
    }
    return true;
}

PyObject *operand_owner(PyObject *object) {
    return PyTuple_Check(object) ? PyTuple_GET_ITEM(object, 0) : object;
}
