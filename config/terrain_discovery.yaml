# Every setting, at its default. Copy this file, and keep only the lines that you change.
# Commands take it as --config, nodes as --params-file, and launch files as params_file.
# Written by `python -m terrain_discovery.config.reference`.
/**:
  ros__parameters:

    # ---- Sensor settings (feature_node, view_node) ----

    # IMU topic. Empty: found in a bag, imu/data live. none: not used.
    # Default: "".
    imu_topic: ""

    # Leg encoder topic. Empty: found in a bag, joint_states live. none: not used.
    # Default: "".
    joint_topic: ""

    # Motor currents on their own topic. Empty: found in a bag, motor_currents live. none: not used.
    # Default: "".
    current_topic: ""

    # Odometry topic. Empty: found in a bag, odom live. none: not used.
    # Default: "".
    odom_topic: ""

    # Laser topics. Empty: found in a bag, scan live.
    # Default: [""].
    scan_topics: [""]

    # Path to the three turn rates in imu_topic.
    # Default: "angular_velocity".
    gyro_field: "angular_velocity"

    # Path to the three accelerations in imu_topic.
    # Default: "linear_acceleration".
    acceleration_field: "linear_acceleration"

    # Path to the joints' names in joint_topic. Empty: name, or else joint_0, joint_1, ...
    # Default: "".
    joint_name_field: ""

    # Path to the angles in joint_topic, such as leg_positions. Empty: position, if any.
    # Default: "".
    position_field: ""

    # Path to the joint speeds in joint_topic. Empty: velocity, if any.
    # Default: "".
    velocity_field: ""

    # Path to the efforts in joint_topic, such as motor_state[].tau_est. Empty: effort.
    # Default: "".
    effort_field: ""

    # Path to the currents in current_topic. Empty: data, or effort in a JointState.
    # Default: "".
    current_field: ""

    # Folders of message packages, for a bag that lacks a custom message's definition.
    # Default: [""].
    message_folders: [""]

    # Counts in one turn of an encoder. 0: joints report angles.
    # Values: 0 to 1e+12. Default: 0.0.
    encoder_counts: 0.0

    # Encoder turns in one turn of a joint.
    # Values: 1e-06 to 1000000. Default: 1.0.
    gear_ratio: 1.0

    # Multiplies joint angles: 0.0174533 for degrees.
    # Values: -1000000000 to 1000000000. Default: 1.0.
    position_scale: 1.0

    # Multiplies joint speeds: 0.10472 for turns a minute.
    # Values: -1000000000 to 1000000000. Default: 1.0.
    velocity_scale: 1.0

    # Multiplies joint efforts.
    # Values: -1000000000 to 1000000000. Default: 1.0.
    effort_scale: 1.0

    # Multiplies the values in current_topic: 0.001 for mA.
    # Values: -1000000000 to 1000000000. Default: 1.0.
    current_scale: 1.0

    # Multiplies turn rates: 0.0174533 for degrees a second.
    # Values: -1000000000 to 1000000000. Default: 1.0.
    gyro_scale: 1.0

    # Multiplies accelerations: 9.80665 for g.
    # Values: -1000000000 to 1000000000. Default: 1.0.
    acceleration_scale: 1.0

    # ---- Stride settings (feature_node) ----

    # What makes a stride: a leg's rotation, a leg's swing, or a fixed window.
    # Values: auto, rotating, swinging, windows. Default: "auto".
    gait: "auto"

    # Names of the legs or wheels; strides follow the first. Empty: found from their motion.
    # Default: [""].
    leg_joints: [""]

    # For each of leg_joints, 1 if it counts up in a forward swing, else -1. Empty: found.
    # Values: -1 to 1. Default: [""].
    leg_signs: [""]

    # Channels to use, such as gyro_x, accel_* or current_<joint>. Empty: all with data.
    # Default: [""].
    channels: [""]

    # Length of a window, for a robot without strides.
    # Unit: s. Values: 0.2 to 10. Default: 1.0.
    window: 1.0

    # A stride that turns faster is a manoeuvre.
    # Unit: rad/s. Values: 0.01 to 100. Default: 0.4.
    max_turn_rate: 0.4

    # A stride on a steeper slope is a manoeuvre.
    # Unit: deg. Values: 1 to 180. Default: 15.0.
    max_slope: 15.0

    # An IMU that shakes less is standing still.
    # Unit: g. Values: 0 to 1. Default: 0.06.
    min_vibration: 0.06

    # How long to wait for a silent topic, in message time. Larger clock skew is corrected.
    # Unit: s. Values: 0.3 to 10. Default: 1.5.
    max_wait: 1.5

    # ---- Terrain settings (clustering_node) ----

    # Number of terrains. 0 finds it from the data.
    # Values: 0 to 32. Default: 0.
    terrains: 0

    # The same seed and data give the same model.
    # Values: 0 to 4294967295. Default: 0.
    seed: 0

    # paper: principal components of 23 raw samples a channel, and each stride judged alone.
    # Values: default, paper. Default: "default".
    terrain_recipe: "default"

    # Principal components that the paper's recipe keeps.
    # Values: 1 to 50. Default: 2.
    paper_components: 2

    # ---- View settings (view_node) ----

    # Size of the map, and so the most views. 0 grows it as needed.
    # Values: 0 to 2500. Default: 0.
    views: 0

    # What the map sees: features that tolerate pose error, or the paper's raw ranges.
    # Values: tolerant, raw. Default: "tolerant".
    view_input: "tolerant"

    # How a map of fixed size trains. The paper's is online; active is online with a rate in
    # proportion to the error.
    # Values: batch, online, active. Default: "batch".
    view_training: "batch"

    # Passes over the scans, for a fixed size.
    # Values: 1 to 10000. Default: 20.
    view_epochs: 20

    # Join units that pose error cannot tell apart into one view.
    # Default: true.
    merge_views: true

    # Shift along each axis that should not change the view.
    # Unit: m. Values: 0.01 to 10. Default: 0.5.
    position_error: 0.5

    # Turn that should not change the view.
    # Unit: rad. Values: 0 to 1. Default: 0.175.
    heading_error: 0.175

    # Scans farther than this from every view found a new one as the map grows.
    # Unit: pose errors. Values: 0.5 to 1000. Default: 2.0.
    view_radius: 2.0

    # A scan farther than this from every view gets -1. 0 always gives the nearest view.
    # Unit: pose errors. Values: 0 to inf. Default: 3.5.
    unknown_distance: 3.5

    # Longer ranges, and beams with no return, count as this.
    # Unit: m. Values: 1 to 1000. Default: 25.0.
    max_range: 25.0

    # Mounts, in place of /tf_static: 'FRAME X Y YAW' each, in m and rad. Add ' upside_down' for
    # such a scanner.
    # Default: [""].
    scanner_poses: [""]

    # A scanner or odometry silent for longer has gone quiet.
    # Unit: s. Values: 0.05 to inf. Default: 2.0.
    scan_timeout: 2.0

    # The most scans that learning holds, at 0.8 kB each.
    # Values: 100 to 250000. Default: 50000.
    buffer_scans: 50000

    # The node adds views by itself as the robot explores.
    # Default: false.
    keep_learning: false

    # ---- Node settings (feature_node, clustering_node, view_node) ----

    # Model to load and save. Empty: a file under ROS_HOME. Set it under each node's name: one file
    # for feature_node and clustering_node, another for view_node.
    # Default: "".
    model_path: ""

    # ---- Clustering node settings (clustering_node) ----

    # With no model, cluster once this many are buffered. 0 waits for terrain/cluster.
    # Unit: strides. Values: 0 to 200000. Default: 0.
    cluster_after: 0

    # Most usable strides kept for clustering. The oldest are dropped.
    # Unit: strides. Values: 100 to 200000. Default: 20000.
    buffer_strides: 20000

    # Frame of the odometry's poses, for the trail in rviz.
    # Default: "odom".
    odom_frame: "odom"

    # The robot's frame, for the other markers.
    # Default: "base_link".
    base_frame: "base_link"
