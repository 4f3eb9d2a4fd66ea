<?xml version="1.0"?>
<robot name="arm" xmlns:xacro="http://ros.org/wiki/xacro">
  <link name="footprint"/>
  <link name="base">
    <inertial><mass value="4"/><inertia ixx="0.1" iyy="0.1" izz="0.1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><box size="0.2 0.2 0.2"/></geometry></collision>
    <visual><geometry><mesh filename="$(find arm)/base.dae"/></geometry></visual>
  </link>
  <link name="upper">
    <inertial>
      <origin xyz="0.2 0 0" rpy="0 1.5707963267948966 0"/>
      <mass value="1"/>
      <inertia ixx="0.02" iyy="0.02" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><origin xyz="0.2 0 0" rpy="0 1.5707963267948966 0"/><geometry><cylinder radius="0.03" length="0.4"/></geometry></collision>
  </link>
  <link name="weight">
    <inertial><mass value="3"/><inertia ixx="0.003" iyy="0.003" izz="0.003" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><sphere radius="0.05"/></geometry></collision>
  </link>
  <link name="pointer">
    <inertial><mass value="0.1"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="mount" type="fixed">
    <parent link="footprint"/><child link="base"/><origin xyz="0 0 1" rpy="0 0 1.5707963267948966"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="base"/><child link="upper"/><axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="20" velocity="3"/>
    <dynamics damping="0" friction="0"/>
  </joint>
  <joint name="tip" type="fixed">
    <parent link="upper"/><child link="weight"/><origin xyz="0.4 0.1 0"/>
  </joint>
  <joint name="gauge" type="prismatic">
    <parent link="base"/><child link="pointer"/><axis xyz="2 0 0"/>
    <limit lower="-1" upper="1" effort="0" velocity="0"/>
    <mimic joint="shoulder" multiplier="0.1" offset="0.02"/>
  </joint>
</robot>
