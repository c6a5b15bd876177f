<!-- Every launch file starts with this. Each node picks its DDS profile by the range. -->
<launch>
  <arg name="discovery_range" default="$(env RAILSENSE_DISCOVERY_RANGE LOCALHOST)"
       description="LOCALHOST, or SUBNET to open the stack to the network"/>
  <set_env name="RAILSENSE_DISCOVERY_RANGE" value="$(var discovery_range)"/>
  <set_env name="ROS_AUTOMATIC_DISCOVERY_RANGE" value="$(var discovery_range)"/>
  <let name="shipped_profile" value="$(find-pkg-share railsense_ros)/config/fastdds.xml"/>
  <set_env name="FASTRTPS_DEFAULT_PROFILES_FILE" value="$(env FASTRTPS_DEFAULT_PROFILES_FILE $(var shipped_profile))"/>

  <!-- Nodes that refuse their config would be respawned for ever; this ends the launch instead. -->
  <executable cmd="$(exec-in-pkg config_guard railsense_ros)" output="screen" on_exit="shutdown">
    <env name="RAILSENSE_CONFIG" value="$(var config)"/>
  </executable>
</launch>
