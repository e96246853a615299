# Each test_NAME.py runs as the CTest test python.NAME, on the package in the build folder.
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module ${modules})
  string(REGEX REPLACE ".*/test_([^/]+)\\.py$" "python.\\1" name ${module})
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest -p no:cacheprovider ${module})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()
