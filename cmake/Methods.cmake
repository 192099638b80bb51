# Reads the method table into QUELL_METHODS, and writes a header that includes every method.
set(table ${PROJECT_SOURCE_DIR}/core/methods/table.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
file(STRINGS ${table} QUELL_METHODS REGEX "^QUELL_METHOD")
list(TRANSFORM QUELL_METHODS REPLACE "^QUELL_METHOD\\((.*)\\)" "\\1")

list(TRANSFORM QUELL_METHODS REPLACE "(.+)" "#include \"core/methods/\\1.h\"\n" OUTPUT_VARIABLE includes)
list(JOIN includes "" includes)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/method_headers.h CONTENT "#pragma once\n${includes}")
include_directories(${PROJECT_BINARY_DIR}/generated)
