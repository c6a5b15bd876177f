<!-- Every stage on simulated sensors. It ends with the scenario. -->
<launch>
  <arg name="namespace" default="" description="Namespace of every node and topic"/>
  <arg name="config" default="none" description="A config file, or a shipped vehicle's name"/>
  <arg name="use_sim_time" default="false" description="Let the simulator publish /clock, and follow it"/>
  <arg name="scenario" default="demo" description="A scenario file, or a shipped scenario's name"/>
  <arg name="seed" default="-1" description="Instead of the scenario's seed"/>
  <arg name="seconds" default="0" description="Instead of the scenario's length"/>
  <arg name="wheelset" default="true" description="Classify axle twist"/>
  <arg name="grease" default="true" description="Survey flange grease"/>
  <arg name="carriage" default="true" description="Recognise wagons"/>
  <arg name="record_events" default="false" description="Save the seconds around each slip"/>

  <set_parameter name="adhesion.max_delay_s" value="0.0"/>
  <include file="$(dirname)/onboard.launch.xml">
    <arg name="keep_radii" value="false"/>
  </include>
  <node pkg="railsense_ros" exec="simulator" namespace="$(var namespace)" output="screen" on_exit="shutdown">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="config" value="$(var config)" type="str"/>
    <param name="scenario" value="$(var scenario)" type="str"/>
    <param name="seed" value="$(var seed)"/>
    <param name="seconds" value="$(var seconds)"/>
  </node>
</launch>
