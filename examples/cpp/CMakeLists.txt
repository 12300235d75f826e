# cmake -S examples/cpp -B build-example -DCMAKE_PREFIX_PATH=WHERE_ELA_IS_INSTALLED
# Add -DCMAKE_BUILD_TYPE=Release for speed: the engine is compiled with your flags.
cmake_minimum_required(VERSION 3.21)
project(own_problem LANGUAGES CXX)

find_package(ela CONFIG REQUIRED)
add_executable(own_problem own_problem.cpp)
target_link_libraries(own_problem PRIVATE ela::ela)
