# The headers, the packages for CMake and pkg-config, and the ONNX importer. Each finds the others
# from its own path, so the folders are fixed, and the prefix can be moved.

include(CMakePackageConfigHelpers)

set(package_folder share/cmake/weft)

install(DIRECTORY include/weft DESTINATION include)
install(DIRECTORY bindings compiled DESTINATION share/weft PATTERN __pycache__ EXCLUDE)
install(FILES LICENSE DESTINATION share/doc/weft)
install(PROGRAMS tools/weft-import DESTINATION bin)
install(DIRECTORY python/weft_import DESTINATION share/weft PATTERN __pycache__ EXCLUDE)

set_target_properties(weft_frozen PROPERTIES EXPORT_NAME frozen)
set_target_properties(weft_mpi PROPERTIES EXPORT_NAME mpi)
install(TARGETS weft weft_frozen EXPORT weftTargets INCLUDES DESTINATION include)
install(TARGETS weft_mpi EXPORT weftMpiTargets)
install(EXPORT weftTargets NAMESPACE weft:: DESTINATION ${package_folder})
install(EXPORT weftMpiTargets NAMESPACE weft:: DESTINATION ${package_folder})

write_basic_package_version_file(package/weftConfigVersion.cmake
    COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY cmake/dispatch DESTINATION ${package_folder})
install(FILES cmake/AddModel.cmake cmake/Bindings.cmake cmake/Compiled.cmake cmake/Dispatch.cmake
    cmake/FindDependencies.cmake cmake/weftConfig.cmake
    "${PROJECT_BINARY_DIR}/package/weftConfigVersion.cmake" DESTINATION ${package_folder})

# pkg-config knows no optional dependency, so zlib has a package of its own.
foreach(name IN ITEMS weft weft-zlib)
    configure_file(cmake/${name}.pc.in package/${name}.pc @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/package/${name}.pc" DESTINATION share/pkgconfig)
endforeach()
