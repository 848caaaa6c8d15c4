<?xml version="1.0"?>
<ruleset name="Sonde">
  <description>PSR-12. Tests, workloads and demos are single files that declare things and run them.</description>
  <arg name="basepath" value="."/>
  <rule ref="PSR12"/>
  <rule ref="PSR1.Files.SideEffects">
    <exclude-pattern>/(tests|bench|demo|examples|scripts)/</exclude-pattern>
    <!-- WordPress loads a must-use plugin as one file. -->
    <exclude-pattern>packaging/wordpress/</exclude-pattern>
  </rule>
  <rule ref="PSR1.Classes.ClassDeclaration">
    <exclude-pattern>/(tests|bench|demo|examples|scripts)/</exclude-pattern>
  </rule>
  <!-- PHP's stub generator has a style of its own: an empty body on the signature's line. -->
  <exclude-pattern>ext/*.stub.php</exclude-pattern>
  <!-- Templates, not PHP. -->
  <exclude-pattern>*.blade.php</exclude-pattern>
</ruleset>
