# Source this, in bash or zsh, for railsense, railsense-live, rclpy, the messages and the DDS profile.
_railsense=$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd)
if [ -f "$_railsense/install/setup.sh" ]; then
  _railsense_options=$-
  set +u  # colcon's scripts read unset variables
  export ROS_AUTOMATIC_DISCOVERY_RANGE="${RAILSENSE_DISCOVERY_RANGE:-LOCALHOST}"
  case ${FASTRTPS_DEFAULT_PROFILES_FILE:-} in "" | "$_railsense"/config/fastdds*.xml)
    export FASTRTPS_DEFAULT_PROFILES_FILE="$_railsense/config/fastdds.xml"
    case $ROS_AUTOMATIC_DISCOVERY_RANGE in SUBNET | SYSTEM_DEFAULT)
      FASTRTPS_DEFAULT_PROFILES_FILE="$_railsense/config/fastdds-network.xml" ;;
    esac ;;
  esac
  . "$_railsense/.venv/bin/activate"
  if [ -d "$_railsense/.venv/share/ament_index" ]; then
    export AMENT_PREFIX_PATH="$_railsense/.venv${AMENT_PREFIX_PATH:+:$AMENT_PREFIX_PATH}"
  fi
  . "$_railsense/install/setup.sh"
  case $_railsense_options in *u*) set -u ;; esac
  unset _railsense _railsense_options
else
  echo "railsense: not built yet; run 'make setup' in $_railsense" >&2
  unset _railsense
  return 1
fi
