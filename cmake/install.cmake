# What `cmake --install` delivers. No installed file holds the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)

set_target_properties(fusel PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS fusel)
install(TARGETS fusel_shared fusel_archive EXPORT fusel-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE FILES_MATCHING PATTERN *.h)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fusel)
write_basic_package_version_file(fusel-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT fusel-targets NAMESPACE fusel:: DESTINATION ${package_folder})
install(FILES cmake/fusel-config.cmake ${PROJECT_BINARY_DIR}/fusel-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
# A dependency is a file, or a name that needs its -l.
set(pc_dependencies ${library_dependencies})
list(TRANSFORM pc_dependencies REPLACE "^Threads::Threads$" -pthread)
list(TRANSFORM pc_dependencies PREPEND -l REGEX "^[^-/]")
list(JOIN pc_dependencies " " pc_dependencies)
file(READ cmake/fusel.pc.in pc_template)
string(CONFIGURE "${pc_template}" pc_text @ONLY)
file(GENERATE OUTPUT fusel.pc CONTENT "${pc_text}")
install(FILES ${PROJECT_BINARY_DIR}/fusel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
