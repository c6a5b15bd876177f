rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 5900000000
  files:
  - duration:
      nanoseconds: 5900000000
    message_count: 60
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 100000000
  message_count: 60
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 100000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 60
    topic_metadata:
      name: /carriage/strip
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/Image
      type_description_hash: 
        RIHS01_d31d41a9a4c4bc8eae9be757b0beed306564f7526c88ea6a4588fb9582527d47
  version: 8
