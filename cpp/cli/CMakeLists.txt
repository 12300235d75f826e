# The `ela` binary.
find_package(CLI11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ela_cli ${sources})
set_target_properties(ela_cli PROPERTIES OUTPUT_NAME ela RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Each command includes the problem families, which one translation unit compiles only once.
set_target_properties(ela_cli PROPERTIES UNITY_BUILD ON)
target_link_libraries(ela_cli PRIVATE ela_strict CLI11::CLI11)
# The environment can override the optimisation level, as CI does to compile sooner.
target_compile_options(ela_cli PRIVATE $ENV{ELA_CLI_OPTIMISATION})
install(TARGETS ela_cli)
