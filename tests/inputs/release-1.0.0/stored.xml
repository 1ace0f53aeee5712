<?xml version="1.0" encoding="UTF-8"?>
<profile version="1" default_sample_type="cycles">
  <sample_type type="cycles" unit="count" />
  <sample_type type="cycles_samples" unit="count" />
  <sample_type type="faults" unit="count" />
  <sample_type type="faults_samples" unit="count" />
  <mapping id="1" memory_start="0x1000" memory_limit="0x2000" file_offset="0x1000" filename="/opt/demo/server" has_functions="true" has_filenames="true" has_line_numbers="true" has_inline_frames="true" />
  <mapping id="2" memory_start="0xffffffff81000000" memory_limit="0xffffffff81001000" file_offset="0xffffffff81000000" filename="[kernel.kallsyms]" has_functions="true" has_inline_frames="true" />
  <mapping id="3" memory_start="0x2000" memory_limit="0x3000" file_offset="0x2000" filename="/opt/demo/libio.so" has_functions="true" has_inline_frames="true" />
  <mapping id="4" memory_start="0x3000" memory_limit="0x4000" file_offset="0x3000" filename="/opt/demo/libbare.so" />
  <function id="1" name="load&lt;int, long>" system_name="load&lt;int, long>" filename="/src/util.h" />
  <function id="2" name="parse" system_name="parse" filename="/src/parse.c" />
  <function id="3" name="handle" system_name="handle" filename="/src/server.c" />
  <function id="4" name="main" system_name="main" filename="/src/server.c" />
  <function id="5" name="schedule" system_name="schedule" />
  <function id="6" name="read" system_name="read" />
  <function id="7" name="descend" system_name="descend" />
  <function id="8" name="start" system_name="start" />
  <function id="9" name="größe&amp;&lt;&quot;'>" system_name="größe&amp;&lt;&quot;'>" />
  <location id="1" mapping_id="1" address="0x1210">
    <line function_id="1" line="7" />
    <line function_id="2" line="21" />
    <line function_id="3" line="40" />
  </location>
  <location id="2" mapping_id="1" address="0x1020">
    <line function_id="4" line="90" />
  </location>
  <location id="3" mapping_id="2" address="0xffffffff81000010">
    <line function_id="5" line="0" />
  </location>
  <location id="4" mapping_id="3" address="0x2010">
    <line function_id="6" line="0" />
  </location>
  <location id="5" mapping_id="1" address="0x1180">
    <line function_id="3" line="33" />
  </location>
  <location id="6" mapping_id="1" address="0x1150">
    <line function_id="3" line="31" />
  </location>
  <location id="7" mapping_id="1" address="0x1410">
    <line function_id="7" line="0" />
  </location>
  <location id="8" mapping_id="1" address="0x1440">
    <line function_id="7" line="0" />
  </location>
  <location id="9" mapping_id="1" address="0x1310">
    <line function_id="8" line="0" />
  </location>
  <location id="10" mapping_id="1" address="0x1510">
    <line function_id="9" line="0" />
  </location>
  <location id="11" mapping_id="1" address="0x1320">
    <line function_id="8" line="0" />
  </location>
  <location id="12" mapping_id="4" address="0x3010" />
  <location id="13" mapping_id="1" address="0x1330">
    <line function_id="8" line="0" />
  </location>
  <sample location_ids="1 2" values="700 1 0 0">
    <label key="thread" str="server" />
    <label key="pid" num="100" />
    <label key="tid" num="100" />
  </sample>
  <sample location_ids="3 4 5 2" values="50 1 0 0">
    <label key="thread" str="server" />
    <label key="pid" num="100" />
    <label key="tid" num="100" />
  </sample>
  <sample location_ids="6 2" values="0 0 3 1">
    <label key="thread" str="server" />
    <label key="pid" num="100" />
    <label key="tid" num="100" />
  </sample>
  <sample location_ids="7 8 8 9" values="200 1 0 0">
    <label key="thread" str="worker" />
    <label key="pid" num="100" />
    <label key="tid" num="101" />
  </sample>
  <sample location_ids="10 11" values="5000000000 1 0 0">
    <label key="thread" str="worker" />
    <label key="pid" num="100" />
    <label key="tid" num="101" />
  </sample>
  <sample location_ids="12 13" values="9 1 0 0">
    <label key="thread" str="worker" />
    <label key="pid" num="100" />
    <label key="tid" num="101" />
  </sample>
</profile>
