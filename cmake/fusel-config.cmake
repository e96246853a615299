# find_package(fusel) gives fusel::fusel, which is the shared library, and fusel::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/fusel-targets.cmake)
