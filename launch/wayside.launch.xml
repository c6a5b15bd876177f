<!-- A wayside camera: line-scan strips in, each wagon's type and view out. -->
<launch>
  <arg name="namespace" default="" description="Namespace of every node and topic"/>
  <arg name="config" default="hxd1" description="A config file, or a shipped vehicle's name"/>
  <arg name="use_sim_time" default="false" description="Follow /clock"/>
  <arg name="markers" default="true" description="Publish markers for rviz"/>

  <include file="$(dirname)/include/common.xml"/>
  <group>
    <push_ros_namespace namespace="$(var namespace)"/>
    <set_parameter name="use_sim_time" value="$(var use_sim_time)"/>
    <set_parameter name="config" value="$(var config)"/>
    <node pkg="railsense_ros" exec="carriage_recognizer" output="screen" respawn="true" respawn_delay="1"/>
    <node pkg="railsense_ros" exec="marker_publisher" output="screen" respawn="true" respawn_delay="1" if="$(var markers)"/>
  </group>
</launch>
