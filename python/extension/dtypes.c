/* Maps dtypes by table. NumPy has no bf16 and no c32; the package ml_dtypes adds them. */
#include "python/extension/dtypes.h"

#define ADDED_BY "ml_dtypes"

static const struct {
    int number;
    const char *added_name;
} numpy_types[FUSEL_C128 + 1] = {
    [FUSEL_BOOL] = {NPY_BOOL, NULL},
    [FUSEL_I8] = {NPY_INT8, NULL},
    [FUSEL_I16] = {NPY_INT16, NULL},
    [FUSEL_I32] = {NPY_INT32, NULL},
    [FUSEL_I64] = {NPY_INT64, NULL},
    [FUSEL_U8] = {NPY_UINT8, NULL},
    [FUSEL_U16] = {NPY_UINT16, NULL},
    [FUSEL_U32] = {NPY_UINT32, NULL},
    [FUSEL_U64] = {NPY_UINT64, NULL},
    [FUSEL_F16] = {NPY_FLOAT16, NULL},
    [FUSEL_BF16] = {NPY_NOTYPE, ADDED_BY ".bfloat16"},
    [FUSEL_F32] = {NPY_FLOAT32, NULL},
    [FUSEL_F64] = {NPY_FLOAT64, NULL},
    [FUSEL_C32] = {NPY_NOTYPE, ADDED_BY ".complex32"},
    [FUSEL_C64] = {NPY_COMPLEX64, NULL},
    [FUSEL_C128] = {NPY_COMPLEX128, NULL},
};

fusel_dtype dtypes_from_numpy(const PyArray_Descr *descriptor) {
    /* `long` and `long long` are both 64 bits wide, and each has a number of its own. */
    int number = descriptor->type_num;
    number = number == NPY_LONGLONG ? NPY_INT64 : number == NPY_ULONGLONG ? NPY_UINT64 : number;
    for (fusel_dtype dtype = FUSEL_C128; dtype >= FUSEL_BOOL; dtype--) {
        const char *added_name = numpy_types[dtype].added_name;
        if (added_name ? number >= NPY_USERDEF && strcmp(descriptor->typeobj->tp_name, added_name) == 0
                       : number == numpy_types[dtype].number) {
            return dtype;
        }
    }
    return FUSEL_NO_DTYPE;
}

PyArray_Descr *dtypes_to_numpy(fusel_dtype dtype) {
    static PyObject *added_types[FUSEL_C128 + 1];
    const char *added_name = numpy_types[dtype].added_name;
    if (!added_name) {
        return PyArray_DescrFromType(numpy_types[dtype].number);
    }
    if (!core_import(&added_types[dtype], ADDED_BY, added_name + sizeof ADDED_BY)) {
        core_fail(FUSEL_ERROR_TYPE, "a NumPy result of dtype %s needs %s: install or upgrade " ADDED_BY,
                  fusel_dtype_name(dtype), added_name);
        return NULL;
    }
    return PyArray_DescrFromTypeObject(added_types[dtype]);
}
