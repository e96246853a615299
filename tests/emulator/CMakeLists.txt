# In a test that links to emulated_aarch64, the targets for aarch64 Linux run on an x86-64 machine.
# Without Unicorn and lld the library is empty, and such a test reports those targets as skipped.
add_library(emulated_aarch64 INTERFACE)
if(NOT APPLE)
  find_program(FUSEL_LLD NAMES ld.lld-19 ld.lld HINTS ${llvm_programs})
  pkg_check_modules(UNICORN IMPORTED_TARGET unicorn>=2)
endif()

if(FUSEL_LLD AND UNICORN_FOUND AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_library(emulator OBJECT emulator.c wrappers.c)
  target_link_libraries(emulator PUBLIC test_support PkgConfig::UNICORN ${FUSEL_FFI})
  target_include_directories(emulator SYSTEM PRIVATE ${FUSEL_FFI_INCLUDE_DIR})
  target_compile_definitions(emulator PRIVATE LINKER="${FUSEL_LLD}")
  target_link_libraries(emulated_aarch64 INTERFACE $<TARGET_OBJECTS:emulator> emulator)
  target_link_options(emulated_aarch64 INTERFACE LINKER:--wrap=jit_find_target,--wrap=jit_load,--wrap=jit_unload)
endif()
