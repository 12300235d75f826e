# Built only on request: cmake --build BUILD_DIRECTORY --target ela_fingerprints
add_executable(ela_fingerprints EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(ela_fingerprints PRIVATE ela_strict)
