rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 9980000000
  files:
  - duration:
      nanoseconds: 9980000000
    message_count: 1650
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 10000000
  message_count: 1650
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 10000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 100
    topic_metadata:
      name: /vehicle/status
      offered_qos_profiles: ''
      serialization_format: cdr
      type: railsense_msgs/msg/VehicleStatus
      type_description_hash: 
        RIHS01_b05d40829eada0a084c42102a26f918238ae2e971371c0d15ec770ea7b67e6e8
  - message_count: 10
    topic_metadata:
      name: /gnss/fix
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/NavSatFix
      type_description_hash: 
        RIHS01_62223ab3fe210a15976021da7afddc9e200dc9ec75231c1b6a557fc598a65404
  - message_count: 500
    topic_metadata:
      name: /vehicle/twist
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/TwistStamped
      type_description_hash: 
        RIHS01_5f0fcd4f81d5d06ad9b4c4c63e3ea51b82d6ae4d0558f1d475229b1121db6f64
  - message_count: 500
    topic_metadata:
      name: /sim/truth
      offered_qos_profiles: ''
      serialization_format: cdr
      type: railsense_msgs/msg/SimTruth
      type_description_hash: 
        RIHS01_7d5ef769086d5b31ca8f9e313bb99eb5dce41ace3aec607ab3e2f2e42c35805f
  - message_count: 500
    topic_metadata:
      name: /axles
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  - message_count: 40
    topic_metadata:
      name: /camera/image_raw/compressed
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/CompressedImage
      type_description_hash: 
        RIHS01_15640771531571185e2efc8a100baf923961a4d15d5569652e6cb6691e8e371a
  version: 8
