# What CPack needs to make quell and quell-mpi as Debian packages; installer/package runs it.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME quell)
set(CPACK_PACKAGE_CONTACT "The Quell project <quell@example.invalid>" CACHE STRING "The packages' maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_COMPONENTS_ALL programs mpi)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME quell)
# These are loaded at run time, where dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS
    "fonts-dejavu-core, hdf5-filter-plugin, hdf5-filter-plugin-blosc-serial, qt6-qpa-plugins")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_RECOMMENDS qt6-wayland)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SUGGESTS "bash-completion, quell-mpi")
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION
"Quell removes noise from CT, microscopy and MRI data, with regularisers from
total variation to nonlocal TV. It has a window with a live preview, and a
command line. It uses an NVIDIA GPU where the driver is installed, and
otherwise the CPU.")

set(CPACK_DEBIAN_MPI_PACKAGE_NAME quell-mpi)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "quell (= ${PROJECT_VERSION}), openmpi-bin")
set(CPACK_DEBIAN_MPI_DESCRIPTION
"This package adds quell-mpi, which shares one volume, or a batch of files,
among the ranks that Open MPI starts.")

include(CPack)

# Debian requires a change log.
string(TIMESTAMP today "%a, %d %b %Y 00:00:00 +0000" UTC)
file(WRITE ${PROJECT_BINARY_DIR}/changelog "quell (${PROJECT_VERSION}) bookworm; urgency=medium\n
  * Quell ${PROJECT_VERSION}.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${today}\n")
execute_process(COMMAND gzip -9nf ${PROJECT_BINARY_DIR}/changelog)
install(FILES ${PROJECT_BINARY_DIR}/changelog.gz DESTINATION share/doc/quell COMPONENT programs)
install(FILES ${PROJECT_BINARY_DIR}/changelog.gz DESTINATION share/doc/quell-mpi COMPONENT mpi)
