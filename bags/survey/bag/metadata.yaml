rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 31408000000
  files:
  - duration:
      nanoseconds: 31408000000
    message_count: 360
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 96000000
  message_count: 360
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 96000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 329
    topic_metadata:
      name: /grease/readings
      offered_qos_profiles: ''
      serialization_format: cdr
      type: railsense_msgs/msg/GreaseReadings
      type_description_hash: 
        RIHS01_073c47a8ab101a42996fac6775b9c89309fe6f1a5f6fe29d49669f41c6388286
  - message_count: 31
    topic_metadata:
      name: /gnss/fix
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/NavSatFix
      type_description_hash: 
        RIHS01_62223ab3fe210a15976021da7afddc9e200dc9ec75231c1b6a557fc598a65404
  version: 8
