# Each tests/FOLDER/test_NAME.c is one Check suite, and runs as the CTest test FOLDER.NAME.
find_package(PkgConfig REQUIRED)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(test_support PUBLIC -Wall -Wextra)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC fusel_static PkgConfig::CHECK PkgConfig::MPFR m)

file(GLOB suites CONFIGURE_DEPENDS */test_*.c)
foreach(suite ${suites})
  string(REGEX REPLACE ".*/([^/]+)/test_([^/]+)\\.c$" "\\1.\\2" name ${suite})
  add_executable(${name} ${suite})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_library(case_runner STATIC cases/runner.c)
target_link_libraries(case_runner PUBLIC fusel_cli_parts test_support)
target_link_libraries(cases.cases PRIVATE case_runner)
target_link_libraries(cli.list PRIVATE fusel_cli_parts)
target_link_libraries(cli.npy PRIVATE fusel_cli_parts)
target_link_libraries(cli.selftest PRIVATE fusel_cli_parts)
add_dependencies(cli.command fusel)
add_subdirectory(macos)
add_subdirectory(metal)
add_subdirectory(jit/same_bits)
target_link_libraries(jit.same_bits PRIVATE same_bits_parts)

add_library(special_grid STATIC accuracy/grid.c)
target_link_libraries(special_grid PUBLIC accuracy_parts test_support)
foreach(name formulas samples special_values tool)
  target_link_libraries(accuracy.${name} PRIVATE special_grid)
endforeach()

# A locale with a decimal comma. macOS has it already, and no use for localedef.
if(NOT APPLE AND NOT EXISTS ${PROJECT_BINARY_DIR}/locales/de_DE.UTF-8)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/locales)
  execute_process(COMMAND localedef -i de_DE -f UTF-8 ${PROJECT_BINARY_DIR}/locales/de_DE.UTF-8)
endif()
