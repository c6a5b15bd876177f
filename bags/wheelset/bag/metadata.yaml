rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 11970000000
  files:
  - duration:
      nanoseconds: 11970000000
    message_count: 192
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 126000000
  message_count: 192
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 126000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 96
    topic_metadata:
      name: /sim/truth
      offered_qos_profiles: ''
      serialization_format: cdr
      type: railsense_msgs/msg/SimTruth
      type_description_hash: 
        RIHS01_7d5ef769086d5b31ca8f9e313bb99eb5dce41ace3aec607ab3e2f2e42c35805f
  - message_count: 96
    topic_metadata:
      name: /wheelset/twist
      offered_qos_profiles: ''
      serialization_format: cdr
      type: railsense_msgs/msg/TwistBatch
      type_description_hash: 
        RIHS01_942e2bcf36fd7107d31d0d3c1af9409cfb825e7be44022205176b6ce49f844fe
  version: 8
