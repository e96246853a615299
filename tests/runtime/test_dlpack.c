/* Operands from the structures of DLPack's own header. */
#include <dlpack/dlpack.h>
#include <string.h>

#include "tests/support/calls.h"
#include "tests/support/suite.h"

/* What DLPack 1.0 has and older headers lack. */
enum { CODE_BOOL = 6, READ_ONLY = 1, IS_COPIED = 2 };
#ifndef DLPACK_MAJOR_VERSION
struct DLManagedTensorVersioned {
    struct {
        uint32_t major;
        uint32_t minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    DLTensor dl_tensor;
};
#endif

static float values[] = {0, 1, 2, 3, 4, 5, 6};
static int64_t shape[] = {2, 3};
static int64_t room[FUSEL_MAX_RANK];

static DLTensor matrix(void) {
    return (DLTensor){
        .data = values, .device = {kDLCPU, 0}, .ndim = 2, .dtype = {kDLFloat, 32, 1}, .shape = shape};
}

static fusel_operand view(DLTensor tensor) {
    fusel_operand operand;
    fusel_error error;
    ck_assert_msg(fusel_from_dlpack("a", &tensor, room, &operand, &error) == FUSEL_OK, "%s", error.message);
    return operand;
}

static void refuse(DLTensor tensor, fusel_status status, const char *fragment) {
    fusel_error error;
    ck_assert_int_eq(fusel_from_dlpack("a", &tensor, room, &(fusel_operand){0}, &error), status);
    ck_assert_msg(strstr(error.message, fragment), "%s", error.message);
}

static const struct {
    DLDeviceType device;
    int64_t *strides;
    uint64_t byte_offset;
    float expected[6];
} views[] = {{kDLCPU, NULL, 0, {0, 1, 2, 3, 4, 5}},
             {kDLCUDAHost, NULL, 4, {1, 2, 3, 4, 5, 6}},
             {kDLROCMHost, (int64_t[]){1, 2}, 0, {0, 2, 4, 1, 3, 5}},
             {kDLCPU, (int64_t[]){0, -3}, 24, {6, 3, 0, 6, 3, 0}}};

START_TEST(strides_count_elements_and_the_offset_counts_bytes) {
    DLTensor tensor = matrix();
    tensor.device.device_type = views[_i].device;
    tensor.strides = views[_i].strides;
    tensor.byte_offset = views[_i].byte_offset;
    float copy[6];
    fusel_context *context = calls_context((fusel_config){0});
    calls_run(context, "a",
              (fusel_call){INPUTS(view(tensor)), OUTPUTS(fusel_array(NULL, copy, FUSEL_F32, 2, shape))});
    ck_assert_mem_eq(copy, views[_i].expected, sizeof copy);
    fusel_context_destroy(context);
}

static const struct {
    uint8_t code;
    uint8_t bits;
    const char *name; /* NULL if there is none */
} dtypes[] = {
    {CODE_BOOL, 8, "bool"}, {kDLInt, 8, "i8"},       {kDLInt, 16, "i16"},     {kDLInt, 32, "i32"},
    {kDLInt, 64, "i64"},    {kDLUInt, 8, "u8"},      {kDLUInt, 16, "u16"},    {kDLUInt, 32, "u32"},
    {kDLUInt, 64, "u64"},   {kDLFloat, 16, "f16"},   {kDLBfloat, 16, "bf16"}, {kDLFloat, 32, "f32"},
    {kDLFloat, 64, "f64"},  {kDLComplex, 32, "c32"}, {kDLComplex, 64, "c64"}, {kDLComplex, 128, "c128"},
    {kDLInt, 4, NULL},      {kDLUInt, 1, NULL},      {kDLFloat, 128, NULL},   {kDLOpaqueHandle, 64, NULL}};

START_TEST(each_dtype_is_found_and_any_other_refused) {
    DLTensor tensor = matrix();
    tensor.dtype = (DLDataType){dtypes[_i].code, dtypes[_i].bits, 1};
    if (dtypes[_i].name) {
        ck_assert_str_eq(fusel_dtype_name(view(tensor).dtype), dtypes[_i].name);
    } else {
        refuse(tensor, FUSEL_ERROR_TYPE, "no dtype");
    }
}

START_TEST(a_metal_tensor_is_a_buffer_and_an_offset) {
    DLTensor tensor = matrix();
    tensor.device.device_type = kDLMetal;
    tensor.byte_offset = 16;
    fusel_operand operand = view(tensor);
    ck_assert(!operand.data && operand.metal_buffer == values && operand.metal_offset == 16);
}

START_TEST(what_cannot_be_viewed_is_refused) {
    DLTensor tensor = matrix();
    tensor.strides = (int64_t[]){INT64_MAX, 1};
    refuse(tensor, FUSEL_ERROR_LIMIT, "strides");
    tensor.shape = (int64_t[]){1, 3};
    ck_assert_int_eq(view(tensor).strides[1], 4);
    tensor.shape = NULL;
    refuse(tensor, FUSEL_ERROR_VALUE, "no shape");
    tensor.ndim = FUSEL_MAX_RANK + 1;
    refuse(tensor, FUSEL_ERROR_LIMIT, "rank 33");
    tensor.device.device_type = kDLCUDA;
    refuse(tensor, FUSEL_ERROR_UNSUPPORTED, "device type 2");
    tensor.dtype.lanes = 4;
    refuse(tensor, FUSEL_ERROR_TYPE, "4 lanes");
    ck_assert_int_eq(fusel_from_dlpack("a", NULL, room, &(fusel_operand){0}, NULL), FUSEL_ERROR_VALUE);
}

START_TEST(a_read_only_tensor_is_an_input_and_no_output) {
    struct DLManagedTensorVersioned managed = {.version = {1, 1}, .flags = IS_COPIED, .dl_tensor = matrix()};
    fusel_operand writable;
    fusel_operand read_only;
    ck_assert_int_eq(fusel_from_dlpack_versioned("a", &managed, room, &writable, NULL), FUSEL_OK);
    managed.flags = READ_ONLY;
    ck_assert_int_eq(fusel_from_dlpack_versioned("a", &managed, room, &read_only, NULL), FUSEL_OK);
    fusel_context *context = calls_context((fusel_config){0});
    calls_run(context, "a + 1", (fusel_call){INPUTS(read_only), OUTPUTS(writable)});
    calls_run(context, "a + 1", (fusel_call){INPUTS(writable), OUTPUTS(writable)});
    calls_refuse(context, "a + 1", (fusel_call){INPUTS(writable), OUTPUTS(read_only)}, FUSEL_ERROR_VALUE,
                 "output 1 is read-only");
    ck_assert_float_eq(values[5], 7);
    ck_assert_uint_eq(fusel_cache_info(context).compiles, 1);
    fusel_context_destroy(context);
    managed.version.major = 2;
    ck_assert_int_eq(fusel_from_dlpack_versioned("a", &managed, room, &writable, NULL),
                     FUSEL_ERROR_UNSUPPORTED);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, strides_count_elements_and_the_offset_counts_bytes, 0, COUNT(views));
    tcase_add_loop_test(tests, each_dtype_is_found_and_any_other_refused, 0, COUNT(dtypes));
    tcase_add_test(tests, a_metal_tensor_is_a_buffer_and_an_offset);
    tcase_add_test(tests, what_cannot_be_viewed_is_refused);
    tcase_add_test(tests, a_read_only_tensor_is_an_input_and_no_output);
}
