# The parts of jit.same_bits.
find_program(FUSEL_NM llvm-nm HINTS ${llvm_programs} REQUIRED)
add_library(same_bits_parts STATIC machines.c operands.c)
target_link_libraries(same_bits_parts PUBLIC test_support emulated_aarch64)
target_compile_definitions(same_bits_parts PRIVATE SYMBOL_LISTER="${FUSEL_NM}")
