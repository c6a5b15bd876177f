<!-- The onboard chain: camera frames and axle signals in, maximum adhesion out. -->
<launch>
  <arg name="namespace" default="" description="Namespace of every node and topic"/>
  <arg name="config" default="hxd1" description="A config file, or a shipped vehicle's name"/>
  <arg name="use_sim_time" default="false" description="Follow /clock"/>
  <arg name="markers" default="true" description="Publish markers for rviz"/>
  <arg name="keep_radii" default="true" description="Whether the config may keep wheel radii between runs"/>
  <arg name="record_events" default="true" description="Save the seconds around each slip"/>
  <arg name="wheelset" default="false" description="Also classify axle twist"/>
  <arg name="grease" default="false" description="Also survey flange grease"/>
  <arg name="carriage" default="false" description="Also recognise wagons"/>

  <include file="$(dirname)/include/common.xml"/>
  <group>
    <push_ros_namespace namespace="$(var namespace)"/>
    <set_parameter name="use_sim_time" value="$(var use_sim_time)"/>
    <set_parameter name="config" value="$(var config)"/>
    <!-- set_parameter itself ignores a condition. -->
    <group unless="$(var keep_radii)" scoped="false">
      <set_parameter name="observer.keep_radii" value="false"/>
    </group>
    <node pkg="railsense_ros" exec="camera_ingest" output="screen" respawn="true" respawn_delay="1"/>
    <node pkg="railsense_ros" exec="surface_classifier" output="screen" respawn="true" respawn_delay="1"/>
    <node pkg="railsense_ros" exec="wheelset_observer" output="screen" respawn="true" respawn_delay="1"/>
    <node pkg="railsense_ros" exec="adhesion_fusion" output="screen" respawn="true" respawn_delay="1"/>
    <node pkg="railsense_ros" exec="wheelset_classifier" output="screen" respawn="true" respawn_delay="1" if="$(var wheelset)"/>
    <node pkg="railsense_ros" exec="grease_sensor" output="screen" respawn="true" respawn_delay="1" if="$(var grease)"/>
    <node pkg="railsense_ros" exec="carriage_recognizer" output="screen" respawn="true" respawn_delay="1" if="$(var carriage)"/>
    <node pkg="railsense_ros" exec="event_recorder" output="screen" respawn="true" respawn_delay="1" if="$(var record_events)"/>
    <node pkg="railsense_ros" exec="marker_publisher" output="screen" respawn="true" respawn_delay="1" if="$(var markers)"/>
  </group>
</launch>
