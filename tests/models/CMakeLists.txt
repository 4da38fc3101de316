# The core is compiled again here, so that it also runs under the sanitizers.
include(${PROJECT_SOURCE_DIR}/src/models/models.cmake)
add_library(models_core STATIC)
tallis_add_models(models_core)
target_link_libraries(models_core PUBLIC tallis_options tallis_sanitizers)
set_target_properties(models_core PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

tallis_add_test(models_test SOURCES models_test.cpp LIBRARIES models_core tallis_sources)
