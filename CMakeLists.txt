cmake_minimum_required(VERSION 3.21)
project(ela VERSION 0.1.0 LANGUAGES CXX)

if(WIN32 OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "pyela needs 64-bit Linux or macOS. On Windows, use WSL.")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "pyela needs GCC 12, Clang 14 or later; select a compiler with the environment variable CXX.")
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  set(is_standalone ON)
endif()
option(ELA_BUILD_CLI "Build the ela binary (needs CLI11)" ${is_standalone})
option(ELA_BUILD_PYTHON "Build the Python module without pip (needs pybind11)" OFF)
option(ELA_BUILD_TESTS "Build the C++ tests (needs doctest)" OFF)
option(ELA_OPENMP "Use OpenMP where the compiler has it" ON)
option(ELA_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
include(GNUInstallDirs)

# The header-only engine.
add_library(ela INTERFACE)
add_library(ela::ela ALIAS ela)
target_compile_features(ela INTERFACE cxx_std_17)
target_include_directories(ela INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# A fused multiply-add would make results depend on the processor. The other two flags change no
# value; they let loops with square roots and selections vectorise.
target_compile_options(ela INTERFACE -ffp-contract=off -fno-math-errno -fno-trapping-math)
find_package(Threads REQUIRED)
target_link_libraries(ela INTERFACE Threads::Threads)
if(ELA_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
endif()
if(OpenMP_CXX_FOUND)
  target_link_libraries(ela INTERFACE OpenMP::OpenMP_CXX)
else()
  target_compile_options(ela INTERFACE -fopenmp-simd)
endif()

# The targets of this project link ela_strict, so that users of ela::ela do not inherit its warnings.
add_library(ela_strict INTERFACE)
target_link_libraries(ela_strict INTERFACE ela)
target_compile_options(ela_strict INTERFACE -Wall -Wextra $<$<BOOL:${ELA_WERROR}>:-Werror>)
# Clang warns where it cannot vectorise an `omp simd` loop, which happens on some targets.
target_compile_options(ela_strict INTERFACE $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  # GCC would print a note on an ABI change in version 10.1 wherever a pair of doubles is passed.
  target_compile_options(ela_strict INTERFACE -Wno-psabi)
endif()
target_compile_definitions(ela_strict INTERFACE ELA_VERSION="${PROJECT_VERSION}")
# For "commands/...", the command logic that `ela` and the bindings share. It is not installed.
target_include_directories(ela_strict INTERFACE ${PROJECT_SOURCE_DIR}/cpp/cli)

if(SKBUILD OR ELA_BUILD_PYTHON)
  add_subdirectory(bindings)
endif()
if(ELA_BUILD_CLI)
  add_subdirectory(cpp/cli)
endif()
if(ELA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(cpp/tests)
  add_subdirectory(cpp/fingerprints)
endif()

# Installs the headers and the files for find_package(ela). A wheel needs neither.
if(NOT SKBUILD)
  include(CMakePackageConfigHelpers)
  set(config_dir ${CMAKE_INSTALL_DATADIR}/cmake/ela)
  configure_package_config_file(cpp/elaConfig.cmake.in elaConfig.cmake INSTALL_DESTINATION ${config_dir})
  write_basic_package_version_file(elaConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
  install(TARGETS ela EXPORT elaTargets)
  install(EXPORT elaTargets NAMESPACE ela:: DESTINATION ${config_dir})
  install(DIRECTORY cpp/include/ela TYPE INCLUDE)
  install(FILES ${PROJECT_BINARY_DIR}/elaConfig.cmake ${PROJECT_BINARY_DIR}/elaConfigVersion.cmake
          DESTINATION ${config_dir})
endif()
