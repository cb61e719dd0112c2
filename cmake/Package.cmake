# `cpack` makes weft-VERSION.tar.gz and .zip, which hold an installation for any machine.

set(CPACK_GENERATOR TGZ ZIP)
set(CPACK_PACKAGE_FILE_NAME weft-${PROJECT_VERSION})
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_VERBATIM_VARIABLES ON)
# Otherwise, with Makefiles, packaging would first build every test.
set(CMAKE_SKIP_INSTALL_ALL_DEPENDENCY ON)
set(CMAKE_SKIP_PACKAGE_ALL_DEPENDENCY ON)
include(CPack)
