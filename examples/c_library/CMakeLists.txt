# Trains a model, compiles it into a shared library, and calls that from C.

enable_language(C)

add_executable(spiral_train train.cpp)
target_link_libraries(spiral_train PRIVATE weft::weft)
add_custom_command(OUTPUT spiral_weights.cpp
    COMMAND spiral_train spiral_weights.cpp DEPENDS spiral_train)

add_library(spiral SHARED library.cpp spiral_weights.cpp)
target_link_libraries(spiral PRIVATE weft::frozen)
target_compile_options(spiral PRIVATE -fno-exceptions -fno-rtti)
set_target_properties(spiral PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_executable(c_library caller.c)
target_link_libraries(c_library PRIVATE spiral m)
