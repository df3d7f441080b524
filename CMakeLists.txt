cmake_minimum_required(VERSION 3.20)
project(vlmm_ros)

find_package(ament_cmake REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  # CMake refuses to export numpy's include folder from a virtual environment in the checkout. Dependents find their own.
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
endif()

# Our code joins the generated Python package. Before Lyrical, ament_python_install_package would clash with it.
set(python_package ${PYTHON_INSTALL_DIR}/${PROJECT_NAME})
install(DIRECTORY vlmm_ros/ DESTINATION ${python_package} PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE)
install(FILES ${messages} DESTINATION ${python_package}/recordings/msg)

if(AMENT_CMAKE_SYMLINK_INSTALL)
  # Links are made file by file. Looking in the source folder first also finds the files added since the build.
  file(WRITE ${PROJECT_BINARY_DIR}/linked/__init__.py "__path__.insert(0, r'''${PROJECT_SOURCE_DIR}/vlmm_ros''')\n")
  install(FILES ${PROJECT_BINARY_DIR}/linked/__init__.py DESTINATION ${python_package})
endif()

foreach(node gesture_recognizer gesture_teacher hand_tracker player track_visualizer two_hand_classifier)
  configure_file(scripts/node.in executables/${node} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/executables/${node} DESTINATION lib/${PROJECT_NAME})
endforeach()
install(PROGRAMS examples/stop_on_wave DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/vlmm DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # Run from elsewhere, since the source folder has no vlmm_ros.msg and would shadow the installed package.
  # ROS's own pytest plugins are not needed, and fail under a pytest from pip.
  ament_add_pytest_test(pytest test
    TIMEOUT 1200 WORKING_DIRECTORY ${PROJECT_BINARY_DIR} ENV PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
