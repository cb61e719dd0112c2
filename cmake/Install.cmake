# The headers, the package for find_package(weft), and the ONNX importer. The importer finds its
# modules from its own path, so the folders are fixed, and the prefix can be moved.

include(CMakePackageConfigHelpers)

set(package_folder share/cmake/weft)

install(DIRECTORY include/weft DESTINATION include)
install(PROGRAMS tools/weft-import DESTINATION bin)
install(DIRECTORY tools/weft_import DESTINATION share/weft PATTERN __pycache__ EXCLUDE)

set_target_properties(weft_frozen PROPERTIES EXPORT_NAME frozen)
install(TARGETS weft weft_frozen EXPORT weftTargets INCLUDES DESTINATION include)
install(EXPORT weftTargets NAMESPACE weft:: DESTINATION ${package_folder})

get_target_property(libraries weft INTERFACE_LINK_LIBRARIES)
set(needs_zlib 0)
if(ZLIB::ZLIB IN_LIST libraries)
    set(needs_zlib 1)
endif()
configure_file(cmake/weftConfig.cmake.in package/weftConfig.cmake @ONLY)
write_basic_package_version_file(package/weftConfigVersion.cmake
    COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES cmake/AddModel.cmake "${PROJECT_BINARY_DIR}/package/weftConfig.cmake"
    "${PROJECT_BINARY_DIR}/package/weftConfigVersion.cmake" DESTINATION ${package_folder})
