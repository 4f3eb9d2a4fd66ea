<!DOCTYPE robot><robot name="r"><link name="palm"><inertial><mass value="1"/><inertia ixx="0.004" iyy="0.002" izz="0.0063" ixy="0"/></inertial>
<collision><origin quat_xyzw="0 0 0 1"/><geometry><box size="0.1 0.2 0.3"/></geometry></collision></link>
<link name="a"><collision><geometry><cylinder radius="0.02" length="0.1"/></geometry></collision></link>
<link name="b"><inertial><origin xyz="0 0 0.1"/><mass value="0.1"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4"/></inertial></link>
<link name="tip"><collision><geometry><sphere radius="0.01"/></geometry></collision></link>
<joint name="j" type="revolute"><parent link="palm"/><child link="a"/><origin xyz="0 0.1 0.2" rpy="0 1 0"/><axis xyz="0 1 0"/>
<limit lower="-1" upper="1" effort="5" velocity="2"/><dynamics damping="0.1" friction="0.1"/></joint>
<joint name="k" type="prismatic"><parent link="palm"/><child link="b"/><mimic joint="j" multiplier="0.1" offset="0"/></joint>
<joint name="f" type="fixed"><parent link="a"/><child link="tip"/></joint></robot>
