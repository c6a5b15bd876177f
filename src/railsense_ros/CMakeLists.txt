cmake_minimum_required(VERSION 3.16)
project(railsense_ros NONE)

# ament_cmake, because ament_python would write colcon's interpreter into the programs and bypass the environment.
find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(${PROJECT_NAME})
foreach(node camera_ingest surface_classifier wheelset_observer adhesion_fusion wheelset_classifier grease_sensor
    carriage_recognizer event_recorder marker_publisher simulator bag_player)
  install(PROGRAMS programs/node DESTINATION lib/${PROJECT_NAME} RENAME ${node})
endforeach()
install(PROGRAMS programs/config_guard DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS programs/railsense-live programs/railsense-soak DESTINATION bin)
install(DIRECTORY ../../launch ../../config DESTINATION share/${PROJECT_NAME})

ament_package()
