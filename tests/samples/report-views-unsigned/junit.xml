<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="convcost" timestamp="2026-12-29T00:00:00+00:00" time="0.0" tests="1" failures="0" errors="0" skipped="0">
    <properties>
      <property name="seed" value="0" />
      <property name="profile" value="quick" />
      <property name="partial" value="False" />
    </properties>
    <testcase name="c" classname="claims" time="0.0">
      <system-out>holds, 0 undecided; numerical
A claim.</system-out>
    </testcase>
  </testsuite>
</testsuites>
