cmake_minimum_required(VERSION 3.20)

file(STRINGS include/fusel.h version_line REGEX "define FUSEL_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(fusel VERSION ${version} LANGUAGES C)

option(FUSEL_BUILD_TESTS "Build the tests and the benchmarks" OFF)
option(FUSEL_BUILD_PYTHON "Build the Python package" OFF)
option(FUSEL_STATIC_LLVM "Link LLVM's static libraries" OFF)
option(FUSEL_FUZZ "Instrument everything for libFuzzer, which needs clang" OFF)
option(FUSEL_WERROR "Treat compiler warnings as errors" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE)
# The interpreter is the reference for every bit, so the C compiler may not fuse its arithmetic.
add_compile_options(-ffp-contract=off)
if(FUSEL_FUZZ)
  string(APPEND CMAKE_C_FLAGS
    " -O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all")
endif()

find_package(Threads REQUIRED)

# LLVM's own CMake package needs C++ and every library that its tools use, so ask llvm-config instead.
find_program(FUSEL_LLVM_CONFIG DOC "The llvm-config of LLVM 19 to 22"
  NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22 llvm-config
  HINTS /opt/homebrew/opt/llvm@19/bin /usr/local/opt/llvm@19/bin)
string(CONCAT what_to_install "Install what fusel builds on, and try again:\n"
  "  apt install llvm-19-dev libffi-dev libxxhash-dev libzstd-dev zlib1g-dev pkg-config g++\n"
  "  brew install llvm@19 libffi xxhash pkgconf\n")
if(NOT FUSEL_LLVM_CONFIG)
  message(FATAL_ERROR "There is no llvm-config. ${what_to_install}")
endif()
function(fusel_ask_llvm variable)
  execute_process(COMMAND ${FUSEL_LLVM_CONFIG} ${ARGN}
    OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()
fusel_ask_llvm(llvm_version --version)
if(llvm_version VERSION_LESS 19)
  message(FATAL_ERROR "${FUSEL_LLVM_CONFIG} is of LLVM ${llvm_version}. Set FUSEL_LLVM_CONFIG to one of 19 to 22.")
endif()
fusel_ask_llvm(llvm_headers --includedir)
if(NOT EXISTS ${llvm_headers}/llvm-c/Core.h)
  message(FATAL_ERROR "LLVM's headers are not in ${llvm_headers}. ${what_to_install}")
endif()
if(FUSEL_STATIC_LLVM)
  fusel_ask_llvm(archives --link-static --libfiles orcjit passes x86codegen aarch64codegen)
  separate_arguments(archives UNIX_COMMAND ${archives})
  # Of LLVM's system libraries, these parts reach only the compressors: not z3, libxml2 or terminfo.
  find_library(FUSEL_ZSTD NAMES libzstd.a zstd REQUIRED)
  set(llvm_library ${archives} ${FUSEL_ZSTD} z $<IF:$<PLATFORM_ID:Darwin>,c++,stdc++> ${CMAKE_DL_LIBS})
else()
  fusel_ask_llvm(llvm_library --link-shared --libfiles)
endif()

# One object library for the C files of a folder, under the project's warnings.
function(fusel_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${name}/*.c)
  add_library(fusel_${name} OBJECT ${sources})
  target_include_directories(fusel_${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(fusel_${name} PRIVATE
    -Wall -Wextra -Wconversion -Wshadow -Wmissing-prototypes $<$<BOOL:${FUSEL_WERROR}>:-Werror>)
endfunction()

fusel_folder(ir)
fusel_folder(metal_backend)
fusel_folder(jit)
target_include_directories(fusel_jit SYSTEM PRIVATE ${llvm_headers})

fusel_folder(runtime)
include(cmake/build_id.cmake)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(FUSEL_FFI_INCLUDE_DIR ffi.h PATH_SUFFIXES ffi REQUIRED)
# A build that needs no LLVM at run time needs no libffi either, where there is an archive that suits a shared library.
if(FUSEL_STATIC_LLVM)
  find_library(FUSEL_FFI NAMES libffi_pic.a)
endif()
find_library(FUSEL_FFI NAMES ffi REQUIRED)
target_include_directories(fusel_runtime SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${FUSEL_FFI_INCLUDE_DIR})

# For the tests, which reach inside. Hosts get the libraries that are made from it.
add_library(fusel_static STATIC $<TARGET_OBJECTS:fusel_ir> $<TARGET_OBJECTS:fusel_jit> $<TARGET_OBJECTS:fusel_runtime>
  $<TARGET_OBJECTS:fusel_metal_backend>)
set_target_properties(fusel_static PROPERTIES OUTPUT_NAME fusel_internal)
target_include_directories(fusel_static PUBLIC include)
target_link_libraries(fusel_static PRIVATE ${llvm_library} ${FUSEL_FFI} Threads::Threads ${CMAKE_DL_LIBS} m)
include(cmake/libraries.cmake)

# The command links as a host does, and so can reach nothing but fusel.h. Tests link all of it but main.c.
fusel_folder(cli)
add_executable(fusel $<TARGET_OBJECTS:fusel_cli>)
target_link_libraries(fusel PRIVATE fusel::static m)
add_library(fusel_cli_parts STATIC EXCLUDE_FROM_ALL "$<FILTER:$<TARGET_OBJECTS:fusel_cli>,EXCLUDE,/main[.]c[.]o$>")
set_target_properties(fusel_cli_parts PROPERTIES LINKER_LANGUAGE C)
target_include_directories(fusel_cli_parts PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fusel_cli_parts PUBLIC fusel_static m)

include(cmake/install.cmake)

if(FUSEL_BUILD_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
  add_subdirectory(python)
endif()

if(FUSEL_BUILD_TESTS)
  enable_testing()
  # Each suite links to LLVM, which takes GNU ld a second and lld a tenth of one.
  fusel_ask_llvm(llvm_programs --bindir)
  if(EXISTS ${llvm_programs}/ld.lld AND NOT APPLE)
    set(FUSEL_LLD_DIR ${llvm_programs} CACHE PATH "Where the linker of the tests is")
  endif()
  if(FUSEL_LLD_DIR)
    add_link_options(-B${FUSEL_LLD_DIR} -fuse-ld=lld)
  endif()
  add_subdirectory(tools/accuracy)
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(tools/reference)
endif()
