<!-- The onboard chain: camera frames and axle signals in, maximum adhesion out. -->
<launch>
  <arg name="namespace" default="" description="Namespace of every node and topic"/>
  <arg name="config" default="hxd1" description="A config file, or a shipped vehicle's name"/>
  <arg name="use_sim_time" default="false" description="Follow /clock"/>
  <arg name="keep_radii" default="true" description="Whether the config may keep wheel radii between runs"/>
  <arg name="discovery_range" default="LOCALHOST" description="How far ROS 2 looks for other nodes"/>

  <set_env name="ROS_AUTOMATIC_DISCOVERY_RANGE" value="$(var discovery_range)"/>
  <let name="shipped_profile" value="$(find-pkg-share railsense_ros)/config/fastdds.xml"/>
  <set_env name="FASTRTPS_DEFAULT_PROFILES_FILE" value="$(env FASTRTPS_DEFAULT_PROFILES_FILE $(var shipped_profile))"/>

  <group>
    <push_ros_namespace namespace="$(var namespace)"/>
    <set_parameter name="use_sim_time" value="$(var use_sim_time)"/>
    <set_parameter name="config" value="$(var config)"/>
    <!-- set_parameter itself ignores a condition. -->
    <group unless="$(var keep_radii)" scoped="false">
      <set_parameter name="observer.keep_radii" value="false"/>
    </group>
    <node pkg="railsense_ros" exec="camera_ingest" output="screen"/>
    <node pkg="railsense_ros" exec="surface_classifier" output="screen"/>
    <node pkg="railsense_ros" exec="wheelset_observer" output="screen"/>
    <node pkg="railsense_ros" exec="adhesion_fusion" output="screen"/>
  </group>
</launch>
