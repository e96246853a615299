# The parts of the export suites. Without the three tools for aarch64, they report that machine as skipped.
if(NOT APPLE)
  find_program(FUSEL_CLANG NAMES clang-19 clang HINTS ${llvm_programs})
  find_program(FUSEL_QEMU qemu-aarch64)
endif()

add_library(export_parts STATIC linked.c)
target_link_libraries(export_parts PUBLIC test_support ${CMAKE_DL_LIBS})
if(FUSEL_CLANG AND FUSEL_LLD AND FUSEL_QEMU)
  set(arm_compiler ${FUSEL_CLANG})
endif()
target_compile_definitions(export_parts PUBLIC
  SYMBOL_LISTER="${FUSEL_NM}" ARM_COMPILER="${arm_compiler}" LINKER="${FUSEL_LLD}" EMULATOR="${FUSEL_QEMU}")
