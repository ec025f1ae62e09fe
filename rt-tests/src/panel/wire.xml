<?xml version="1.0" encoding="UTF-8"?>
<!-- The messages of gamescope's Vulkan layer and of tearing control, in the order of their opcodes.
     A 64-bit number of nanoseconds travels as two words, the high one first. -->
<protocol name="panel">
  <interface name="gamescope_swapchain_factory_v2" version="1">
    <request name="destroy" type="destructor"/>
    <request name="create_swapchain">
      <arg name="surface" type="object" interface="wl_surface"/>
      <arg name="id" type="new_id" interface="gamescope_swapchain"/>
    </request>
  </interface>
  <interface name="gamescope_swapchain" version="1">
    <request name="destroy" type="destructor"/>
    <request name="override_window_content">
      <arg name="server" type="uint"/><arg name="window" type="uint"/>
    </request>
    <request name="swapchain_feedback">
      <arg name="images" type="uint"/><arg name="format" type="uint"/><arg name="space" type="uint"/>
      <arg name="alpha" type="uint"/><arg name="transform" type="uint"/><arg name="clipped" type="uint"/>
      <arg name="engine" type="string"/>
    </request>
    <request name="set_present_mode"><arg name="mode" type="uint"/></request>
    <request name="set_hdr_metadata">
      <arg name="rx" type="uint"/><arg name="ry" type="uint"/><arg name="gx" type="uint"/><arg name="gy" type="uint"/>
      <arg name="bx" type="uint"/><arg name="by" type="uint"/><arg name="wx" type="uint"/><arg name="wy" type="uint"/>
      <arg name="max" type="uint"/><arg name="min" type="uint"/><arg name="cll" type="uint"/><arg name="fall" type="uint"/>
    </request>
    <request name="set_present_time">
      <arg name="id" type="uint"/><arg name="high" type="uint"/><arg name="low" type="uint"/>
    </request>
    <event name="past_present_timing">
      <arg name="id" type="uint"/>
      <arg name="desired_high" type="uint"/><arg name="desired_low" type="uint"/>
      <arg name="actual_high" type="uint"/><arg name="actual_low" type="uint"/>
      <arg name="earliest_high" type="uint"/><arg name="earliest_low" type="uint"/>
      <arg name="margin_high" type="uint"/><arg name="margin_low" type="uint"/>
    </event>
    <event name="refresh_cycle"><arg name="high" type="uint"/><arg name="low" type="uint"/></event>
    <event name="retired"/>
  </interface>
  <interface name="wp_tearing_control_manager_v1" version="1">
    <request name="destroy" type="destructor"/>
    <request name="get_tearing_control">
      <arg name="id" type="new_id" interface="wp_tearing_control_v1"/>
      <arg name="surface" type="object" interface="wl_surface"/>
    </request>
  </interface>
  <interface name="wp_tearing_control_v1" version="1">
    <request name="set_presentation_hint"><arg name="hint" type="uint"/></request>
    <request name="destroy" type="destructor"/>
  </interface>
</protocol>
