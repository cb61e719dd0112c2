# What weft::weft brings with it. A parent project's own Eigen and Boost targets come first.

if(NOT TARGET Eigen3::Eigen)
    # No version is asked for, because Eigen 5 does not answer a request for 3.4.
    find_package(Eigen3 REQUIRED CONFIG)
endif()
if(NOT TARGET Boost::headers)
    find_package(Boost 1.74 REQUIRED CONFIG)
endif()
find_package(Threads REQUIRED)
target_link_libraries(weft_frozen INTERFACE Eigen3::Eigen Boost::headers)
target_link_libraries(weft INTERFACE weft_frozen Threads::Threads)

option(WEFT_WITH_ZLIB "Read gzip files, if zlib is found" ON)
if(WEFT_WITH_ZLIB)
    find_package(ZLIB)
    if(ZLIB_FOUND)
        target_link_libraries(weft INTERFACE ZLIB::ZLIB)
        target_compile_definitions(weft INTERFACE WEFT_WITH_ZLIB)
    endif()
endif()
