# Compiles every C file for Apple silicon with zig, which carries macOS's C headers. ./dev installs it.
# The system's include folder would bring in Linux's headers too, so a folder of links stands in for it.
set(links ${CMAKE_CURRENT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${links}/dlpack)
foreach(header check.h check_stdint.h dlpack/dlpack.h ffi.h ffitarget.h gmp.h mpc.h mpfr.h xxhash.h)
  find_file(FUSEL_HEADER_${header} ${header} HINTS ${FUSEL_FFI_INCLUDE_DIR} REQUIRED)
  mark_as_advanced(FUSEL_HEADER_${header})
  file(CREATE_LINK ${FUSEL_HEADER_${header}} ${links}/${header} SYMBOLIC)
endforeach()

add_test(NAME metal.compiles_for_macos
  COMMAND sh -c "test -x \"$0\" || exit 77; exec \"$0\" \"$@\"" ${PROJECT_BINARY_DIR}/venv/bin/python
    ${CMAKE_CURRENT_SOURCE_DIR}/cross_compile.py ${PROJECT_BINARY_DIR}/compile_commands.json ${links})
set_tests_properties(metal.compiles_for_macos PROPERTIES SKIP_RETURN_CODE 77)
