find_package(GTest REQUIRED)
quell_test(library_tests SOURCES library_test.cpp LIBRARIES quell_library)

# A sanitized library cannot be linked by a plain program.
if(TARGET quell-gui AND NOT QUELL_SANITIZE)
  add_test(NAME installed COMMAND ${QUELL_PYTHON} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_installed.py)
  set_tests_properties(installed PROPERTIES ENVIRONMENT QUELL_BUILD=${PROJECT_BINARY_DIR})
endif()
