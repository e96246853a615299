add_executable(write_op_reference op_reference.c)
target_include_directories(write_op_reference PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(write_op_reference PRIVATE fusel_static)

set(page ${PROJECT_SOURCE_DIR}/docs/ops.md)
add_custom_target(op_reference COMMAND write_op_reference > ${page})
add_test(NAME docs.op_reference_is_current
  COMMAND sh -c "\"$0\" | diff -u \"$1\" -" $<TARGET_FILE:write_op_reference> ${page})
