<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="hipmatrix" tests="6" failures="3" errors="0" skipped="0">
  <testsuite name="7.2.4 (debian) on gfx1100 with in-tree 6.8.0" tests="6" failures="3" errors="0" skipped="0">
    <properties>
      <property name="rocm" value="7.2.4"></property>
      <property name="hip_version" value="70253211"></property>
      <property name="gpu" value="gfx1100"></property>
      <property name="device" value="physical"></property>
      <property name="driver" value="in-tree 6.8.0"></property>
      <property name="rocr" value="7.2.4"></property>
      <property name="kfd" value="1.14"></property>
      <property name="model" value=""></property>
      <property name="os" value="linux"></property>
    </properties>
    <testcase name="async/malloc" classname="7.2.4 (debian) on gfx1100 with in-tree 6.8.0" time="0.000">
      <failure message="fail: got hipErrorOutOfMemory" type="fail"></failure>
    </testcase>
    <testcase name="async/refused" classname="7.2.4 (debian) on gfx1100 with in-tree 6.8.0" time="0.000">
      <failure message="failed, then crashed in exit (SIGABRT)" type="crash"></failure>
      <system-out>double free</system-out>
    </testcase>
    <testcase name="async/zero-size" classname="7.2.4 (debian) on gfx1100 with in-tree 6.8.0" time="0.000"></testcase>
    <testcase name="managed/zero-size" classname="7.2.4 (debian) on gfx1100 with in-tree 6.8.0" time="0.000">
      <failure message="fail: wrong status; observed hipErrorInvalidValue, expected hipSuccess" type="fail"></failure>
    </testcase>
    <testcase name="memory/malloc" classname="7.2.4 (debian) on gfx1100 with in-tree 6.8.0" time="0.000">
      <system-out>stale: a later attempt on 2025-03-04 gave no evidence: error, the GPU is wedged</system-out>
    </testcase>
    <testcase name="stream/destroy" classname="7.2.4 (debian) on gfx1100 with in-tree 6.8.0" time="0.000"></testcase>
  </testsuite>
</testsuites>
