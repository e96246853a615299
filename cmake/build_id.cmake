# Gives the library `disk_build_id`, a hash of its sources, which keeps one build from loading another's kernels.
# The hash has a C file to itself, so a change compiles only that again. This file is also the script that writes it.
if(CMAKE_SCRIPT_MODE_FILE)
  foreach(source ${sources})
    file(SHA256 ${source} hash)
    string(APPEND listing "${hash} ${source}\n")
  endforeach()
  string(SHA256 id "${listing}")
  file(WRITE ${output} "const char disk_build_id[] = \"${id}\";\n")
  return()
endif()

set(patterns)
foreach(folder include ir jit metal_backend runtime)
  list(APPEND patterns ${folder}/*.c ${folder}/*.h ${folder}/*.def)
endforeach()
# Relative paths give the same hash wherever the sources lie.
file(GLOB_RECURSE hashed RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${patterns})
set(build_id ${PROJECT_BINARY_DIR}/build_id.c)
add_custom_command(OUTPUT ${build_id}
  COMMAND ${CMAKE_COMMAND} "-Dsources=${hashed}" -Doutput=${build_id} -P ${CMAKE_CURRENT_LIST_FILE}
  DEPENDS ${hashed} ${CMAKE_CURRENT_LIST_FILE} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)
target_sources(fusel_runtime PRIVATE ${build_id})
