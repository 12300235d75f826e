# The extension module pyela._core.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# Link-time optimisation doubles the build and gains nothing on a header-only engine.
pybind11_add_module(_core NO_EXTRAS ${sources})
# Each translation unit compiles its own copy of pybind11 and of the engine code that it calls, so
# there are only two. All files that call the Pareto kernels share one.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP problems)
set_source_files_properties(algorithms.cpp features.cpp hypervolume.cpp network.cpp pareto.cpp
                            portfolio.cpp PROPERTIES UNITY_GROUP pareto)
target_link_libraries(_core PRIVATE ela_strict)
install(TARGETS _core DESTINATION pyela COMPONENT python)
