# Everything that is installed beside the program, and the Debian package of it all.
set_target_properties(profkit_shared PROPERTIES EXCLUDE_FROM_ALL OFF)
install(TARGETS profkit_shared profkit_static EXPORT profkit)
install(DIRECTORY lib/include/ TYPE INCLUDE)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/profkit)
install(EXPORT profkit NAMESPACE profkit:: FILE profkit-config.cmake DESTINATION ${cmake_folder})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(profkit-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/profkit-config-version.cmake DESTINATION ${cmake_folder})

# Relative to itself, so that it holds under any prefix.
file(RELATIVE_PATH include_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN libraries " -l" private_libraries)
configure_file(data/package/profkit.pc.in profkit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/profkit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

add_executable(write_manual cli/manual/write_manual.c)
target_link_libraries(write_manual PRIVATE commands)
file(GLOB explanations CONFIGURE_DEPENDS data/explain/flat.md data/explain/graph.md data/explain/annotate.md)
add_custom_command(OUTPUT profkit.1 profkit.bash _profkit
  COMMAND write_manual ${PROJECT_SOURCE_DIR}/data/package/manual.md ${explanations}
  DEPENDS write_manual data/package/manual.md ${explanations} VERBATIM)
add_custom_target(manual ALL DEPENDS profkit.1 profkit.bash _profkit)
install(FILES ${PROJECT_BINARY_DIR}/profkit.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/profkit.bash RENAME profkit
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh looks in another folder under /usr than under /usr/local.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX STREQUAL /usr)
    set(folder vendor-completions)
  endif()
  file(INSTALL \"${PROJECT_BINARY_DIR}/_profkit\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DATADIR}/zsh/\${folder}\")")
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_PACKAGE_CONTACT "The profkit developers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# capstone is loaded with dlopen, and the linked-in ncurses reads terminfo files.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcapstone${capstone_major}, ncurses-base")
set(CPACK_STRIP_FILES ON)
set(CPACK_GENERATOR DEB)
include(CPack)
