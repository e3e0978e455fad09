cmake_minimum_required(VERSION 4.4)
project(profkit VERSION 1.0.0 LANGUAGES C DESCRIPTION "Profile analysis and report toolkit")

set(oldest_GNU 16)
set(oldest_Clang 22)
if(NOT CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL "${oldest_${CMAKE_C_COMPILER_ID}}")
  message(FATAL_ERROR "profkit needs GCC ${oldest_GNU} or clang ${oldest_Clang}, and ${CMAKE_C_COMPILER} is "
    "version ${CMAKE_C_COMPILER_VERSION}. Remove ${PROJECT_BINARY_DIR}, and name a newer compiler in CC.")
endif()

option(PROFKIT_TESTS "Build the tests" OFF)
option(PROFKIT_STATIC "Link the program with no shared libraries at all" OFF)
set(PROFKIT_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include(GNUInstallDirs)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wno-format-nonliteral
  -Wmissing-prototypes -Wno-missing-field-initializers
  -fexceptions # memory_exhausted() unwinds the stack, and runs the cleanup attributes
  -ffp-contract=off) # the same figures on every host
if(PROFKIT_SANITIZE)
  add_compile_options(-fsanitize=${PROFKIT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PROFKIT_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
set(packages libdw libelf sqlite3 capstone libcmark minizip expat libdeflate zlib libzstd liblzma libxxhash libmd)
pkg_check_modules(packages REQUIRED ${packages})
find_library(iberty_library iberty REQUIRED)
find_library(csv_library csv REQUIRED)
include_directories(SYSTEM ${packages_INCLUDE_DIRS})
link_directories(${packages_LIBRARY_DIRS})
set(libraries ${packages_LIBRARIES} iberty csv m pthread)
if(PROFKIT_STATIC)
  list(APPEND libraries bz2)
endif()
add_link_options(LINKER:--as-needed -static-libgcc) # no libgcc_s to load for the unwinder

# Each part sees only its own headers and those of the parts that it names, so that a wrong
# include does not compile. docs/architecture.md says who may use whom.
function(add_part name directory)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.c)
  file(GLOB_RECURSE headers ${directory}/*.h)
  list(TRANSFORM headers REPLACE "/[^/]*$" "" OUTPUT_VARIABLE header_directories)
  list(REMOVE_DUPLICATES header_directories)
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC ${directory} ${header_directories} lib/include)
  target_link_libraries(${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY parts ${name})
endfunction()
add_part(base lib/base)
add_part(model lib/model base)
add_part(formats formats model)
add_part(symbolize symbolize model)
add_part(analysis lib/analysis model)
add_part(store lib/store analysis)
add_part(load lib/load formats symbolize store)
add_part(report lib/report analysis load)
add_part(export lib/export report)
add_part(gprof lib/gprof export)
if(PROFKIT_STATIC)
  target_compile_definitions(symbolize PRIVATE PROFKIT_STATIC)
endif()
string(REGEX MATCH "^[0-9]+" capstone_major ${packages_capstone_VERSION})
set_property(SOURCE symbolize/disasm/capstone_decoder.c symbolize/disasm/capstone_library.c
  PROPERTY COMPILE_DEFINITIONS CAPSTONE_SONAME="libcapstone.so.${capstone_major}")
get_property(parts GLOBAL PROPERTY parts)

file(GLOB embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/data
  data/*.sql data/explain/*.md data/viewer/*.js data/viewer/*.css data/viewer/*.html data/viewer/views/*.js
  data/flame_graph/*)
list(FILTER embedded EXCLUDE REGEX "\\.config\\.js$")
foreach(name ${embedded})
  string(APPEND embedded_files "    if (strcmp(name, \"${name}\") == 0) {\n        static const uint8_t data[] = {\n"
    "#embed \"${PROJECT_SOURCE_DIR}/data/${name}\" suffix(,)\n            0};\n"
    "        return (struct bytes){data, sizeof data - 1};\n    }\n")
endforeach()
configure_file(data/embedded.c.in embedded.c @ONLY)

file(GLOB api_sources CONFIGURE_DEPENDS lib/api/*.c)
add_library(api OBJECT ${api_sources} embedded.c)
target_link_libraries(api PUBLIC ${parts})
target_include_directories(api PUBLIC lib/api)
foreach(part api report)
  target_compile_definitions(${part} PRIVATE PROFKIT_VERSION="${PROJECT_VERSION}")
endforeach()

set(objects $<TARGET_OBJECTS:api>)
foreach(part ${parts})
  list(APPEND objects $<TARGET_OBJECTS:${part}>)
endforeach()

# The parts are optimized together as they are linked into one object. In the libraries its inner
# names are local, so that none can clash with a caller's. Section groups are dissolved, because a
# later link would discard the group of a localized symbol (DW.ref.__gcc_personality_v0) as a duplicate.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE STREQUAL Release)
  foreach(part api ${parts})
    target_compile_options(${part} PRIVATE -flto)
  endforeach()
  set(optimize_together -flto=auto -flinker-output=nolto-rel --param=inline-unit-growth=80)
endif()
add_custom_command(OUTPUT inside.o profkit.o
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -fexceptions -Wl,--force-group-allocation
    ${optimize_together} -o inside.o ${objects}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden inside.o profkit.o
  DEPENDS api ${parts} ${objects} COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(linked DEPENDS inside.o profkit.o)

add_library(profkit_static STATIC profkit.o)
add_library(profkit_shared SHARED EXCLUDE_FROM_ALL profkit.o)
set_target_properties(profkit_static PROPERTIES EXPORT_NAME static)
set_target_properties(profkit_shared PROPERTIES EXPORT_NAME profkit
  VERSION 2.0.0 SOVERSION 2) # of the ABI, which the size of each public struct is part of
target_link_options(profkit_shared PRIVATE LINKER:--exclude-libs,ALL
  LINKER:-z,nodelete) # its SIGBUS handler must outlive dlclose()
foreach(library profkit_static profkit_shared)
  add_dependencies(${library} linked)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME profkit LINKER_LANGUAGE C)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${libraries})
endforeach()

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c cli/commands/*.c cli/browse/*.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(commands OBJECT ${command_sources})
target_include_directories(commands PUBLIC cli)
target_link_libraries(commands PUBLIC profkit_static)

# Only `browse` uses ncurses. From static archives, it costs the other commands nothing at startup.
pkg_check_modules(ncurses REQUIRED ncursesw)
target_include_directories(commands SYSTEM PRIVATE ${ncurses_INCLUDE_DIRS})
target_compile_definitions(commands PRIVATE NCURSES_WIDECHAR=1)
foreach(name ${ncurses_LIBRARIES})
  find_library(${name}_library NAMES lib${name}.a ${name} HINTS ${ncurses_LIBRARY_DIRS} REQUIRED)
  target_link_libraries(commands PUBLIC ${${name}_library})
endforeach()

add_executable(profkit cli/main.c)
target_link_libraries(profkit PRIVATE commands)
if(PROFKIT_STATIC)
  target_link_options(profkit PRIVATE -static -s)
endif()

install(TARGETS profkit)
if(NOT PROFKIT_STATIC AND NOT PROFKIT_SANITIZE)
  include(data/package/install.cmake)
endif()

if(PROFKIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
