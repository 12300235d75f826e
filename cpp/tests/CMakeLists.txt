find_package(doctest CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ela_tests ${sources})
target_link_libraries(ela_tests PRIVATE ela_strict doctest::doctest)
# The files instantiate the same templates, which one translation unit compiles only once.
set_target_properties(ela_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# With Clang 22, doctest would name test cases by their line numbers, which clash between files.
target_compile_definitions(ela_tests PRIVATE DOCTEST_COUNTER=__COUNTER__)
# Tests check logic, and -O1 builds them several times faster.
target_compile_options(ela_tests PRIVATE -O1)

# Exit status 77 means that the processor lacks the instruction set.
foreach(isa avx512 avx2 baseline)
  add_test(NAME engine_on_${isa} COMMAND ela_tests)
  set_tests_properties(engine_on_${isa} PROPERTIES ENVIRONMENT ELA_ISA=${isa} SKIP_RETURN_CODE 77)
endforeach()
