cmake_minimum_required(VERSION 3.20)

file(STRINGS include/fusel.h version_line REGEX "define FUSEL_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(fusel VERSION ${version} LANGUAGES C)

option(FUSEL_BUILD_TESTS "Build the tests and the benchmarks" OFF)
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

find_package(Threads REQUIRED)

# One object library for the C files of a folder, under the project's warnings.
function(fusel_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${name}/*.c)
  add_library(fusel_${name} OBJECT ${sources})
  target_include_directories(fusel_${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(fusel_${name} PRIVATE
    -Wall -Wextra -Wconversion -Wshadow -Wmissing-prototypes $<$<BOOL:${FUSEL_WERROR}>:-Werror>)
endfunction()

fusel_folder(ir)

fusel_folder(runtime)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(fusel_runtime SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

add_library(fusel_static STATIC $<TARGET_OBJECTS:fusel_ir> $<TARGET_OBJECTS:fusel_runtime>)
set_target_properties(fusel_static PROPERTIES OUTPUT_NAME fusel)
target_include_directories(fusel_static PUBLIC include)
target_link_libraries(fusel_static PRIVATE Threads::Threads m)

if(FUSEL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
