<!-- A bag's sensors through the live nodes, in real time. It ends with the bag. -->
<launch>
  <arg name="bag" description="The bag to play"/>
  <arg name="namespace" default="" description="Namespace of every node and topic"/>
  <arg name="config" default="none" description="A config file, or a shipped vehicle's name"/>
  <arg name="use_sim_time" default="true" description="Let the player publish /clock, and follow it"/>
  <arg name="wheelset" default="true" description="Classify axle twist"/>
  <arg name="grease" default="true" description="Survey flange grease"/>
  <arg name="carriage" default="true" description="Recognise wagons"/>
  <arg name="record_events" default="false" description="Save the seconds around each slip"/>

  <set_parameter name="adhesion.max_delay_s" value="0.0"/>
  <include file="$(dirname)/onboard.launch.xml">
    <arg name="keep_radii" value="false"/>
  </include>
  <node pkg="railsense_ros" exec="bag_player" namespace="$(var namespace)" output="screen" on_exit="shutdown">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="config" value="$(var config)" type="str"/>
    <param name="bag" value="$(var bag)" type="str"/>
  </node>
</launch>
