<?xml version="1.0" encoding="UTF-8"?>
<profile version="1" default_sample_type="cpu-clock:u">
  <sample_type type="cpu-clock:u" unit="nanoseconds" />
  <sample_type type="cpu-clock:u_samples" unit="count" />
  <mapping id="1" memory_start="0x1000" memory_limit="0x2000" file_offset="0x1000" filename="samples/mandelbrot/mandelbrot" build_id="0c1bfe4cf289e83d04cb86f5aa9908f8fe818351" has_functions="true" has_filenames="true" has_line_numbers="true" has_inline_frames="true" />
  <mapping id="2" memory_start="0x27000" memory_limit="0x28000" file_offset="0x27000" filename="/usr/lib/x86_64-linux-gnu/libc.so.6" build_id="f87f3a7b85ecfce76226e7540bdc6dff59f799d7" has_functions="true" has_filenames="true" has_line_numbers="true" has_inline_frames="true" />
  <mapping id="3" memory_start="0x27000" memory_limit="0x28000" file_offset="0x27000" filename="/usr/lib/x86_64-linux-gnu/libm.so.6" build_id="afaf0d02ff504709cabf85cb4bab746dd79ccf42" has_functions="true" has_filenames="true" has_line_numbers="true" has_inline_frames="true" />
  <function id="1" name="std::complex&lt;double>::operator*=&lt;double>(std::complex&lt;double> const&amp;)" system_name="_ZNSt7complexIdEmLIdEERS0_RKS_IT_E" filename="/usr/include/c++/12/complex" start_line="1350" />
  <function id="2" name="std::operator*&lt;double>(std::complex&lt;double> const&amp;, std::complex&lt;double> const&amp;)" system_name="_ZStmlIdESt7complexIT_ERKS2_S4_" filename="/usr/include/c++/12/complex" start_line="392" />
  <function id="3" name="drawMandelbrot" system_name="drawMandelbrot" filename="samples/mandelbrot/mandelbrot.cpp" start_line="13" />
  <function id="4" name="main" system_name="main" filename="samples/mandelbrot/mandelbrot.cpp" start_line="29" />
  <function id="5" name="__libc_start_call_main" system_name="__libc_start_call_main" filename="sysdeps/nptl/libc_start_call_main.h" start_line="23" />
  <function id="6" name="__libc_start_main" system_name="__libc_start_main" filename="csu/libc-start.c" start_line="234" />
  <function id="7" name="_start" system_name="_start" />
  <function id="8" name="kernel" system_name="kernel" filename="sysdeps/ieee754/dbl-64/e_hypot.c" start_line="64" />
  <function id="9" name="hypot" system_name="hypot" filename="sysdeps/ieee754/dbl-64/e_hypot.c" start_line="97" />
  <function id="10" name="std::__complex_abs(double _Complex)" system_name="_ZSt13__complex_absCd" filename="/usr/include/c++/12/complex" start_line="618" />
  <function id="11" name="std::abs&lt;double>(std::complex&lt;double> const&amp;)" system_name="_ZSt3absIdET_RKSt7complexIS0_E" filename="/usr/include/c++/12/complex" start_line="626" />
  <function id="12" name="std::complex&lt;double>::operator+=&lt;double>(std::complex&lt;double> const&amp;)" system_name="_ZNSt7complexIdEpLIdEERS0_RKS_IT_E" filename="/usr/include/c++/12/complex" start_line="1334" />
  <function id="13" name="std::operator+&lt;double>(std::complex&lt;double> const&amp;, std::complex&lt;double> const&amp;)" system_name="_ZStplIdESt7complexIT_ERKS2_S4_" filename="/usr/include/c++/12/complex" start_line="332" />
  <location id="1" mapping_id="1" address="0x117f">
    <line function_id="1" line="1353" />
    <line function_id="2" line="395" />
    <line function_id="3" line="20" />
    <line function_id="4" line="31" />
  </location>
  <location id="2" mapping_id="2" address="0x27248">
    <line function_id="5" line="58" />
  </location>
  <location id="3" mapping_id="2" address="0x27300">
    <line function_id="6" line="360" />
  </location>
  <location id="4" mapping_id="1" address="0x120b">
    <line function_id="7" line="0" />
  </location>
  <location id="5" mapping_id="3" address="0x27c0e">
    <line function_id="8" line="91" />
    <line function_id="9" line="138" />
  </location>
  <location id="6" mapping_id="1" address="0x10e7">
    <line function_id="10" line="618" />
    <line function_id="11" line="626" />
    <line function_id="3" line="19" />
    <line function_id="4" line="31" />
  </location>
  <location id="7" mapping_id="1" address="0x115f">
    <line function_id="1" line="1353" />
    <line function_id="2" line="395" />
    <line function_id="3" line="20" />
    <line function_id="4" line="31" />
  </location>
  <location id="8" mapping_id="1" address="0x1103">
    <line function_id="3" line="19" />
    <line function_id="4" line="31" />
  </location>
  <location id="9" mapping_id="3" address="0x27c16">
    <line function_id="9" line="139" />
  </location>
  <location id="10" mapping_id="3" address="0x27bbc">
    <line function_id="8" line="77" />
    <line function_id="9" line="138" />
  </location>
  <location id="11" mapping_id="1" address="0x119d">
    <line function_id="3" line="19" />
    <line function_id="4" line="31" />
  </location>
  <location id="12" mapping_id="3" address="0x27bcc">
    <line function_id="8" line="80" />
    <line function_id="9" line="138" />
  </location>
  <location id="13" mapping_id="3" address="0x27bac">
    <line function_id="8" line="77" />
    <line function_id="9" line="138" />
  </location>
  <location id="14" mapping_id="3" address="0x27c06">
    <line function_id="8" line="91" />
    <line function_id="9" line="138" />
  </location>
  <location id="15" mapping_id="3" address="0x27c4c">
    <line function_id="8" line="88" />
    <line function_id="9" line="138" />
  </location>
  <location id="16" mapping_id="3" address="0x27c02">
    <line function_id="8" line="91" />
    <line function_id="9" line="138" />
  </location>
  <location id="17" mapping_id="3" address="0x27ae0">
    <line function_id="9" line="99" />
  </location>
  <location id="18" mapping_id="3" address="0x27b8c">
    <line function_id="9" line="124" />
  </location>
  <location id="19" mapping_id="3" address="0x27c29">
    <line function_id="9" line="110" />
  </location>
  <location id="20" mapping_id="3" address="0x27c60">
    <line function_id="8" line="88" />
    <line function_id="9" line="138" />
  </location>
  <location id="21" mapping_id="3" address="0x27bf6">
    <line function_id="8" line="82" />
    <line function_id="9" line="138" />
  </location>
  <location id="22" mapping_id="3" address="0x27b7a">
    <line function_id="9" line="114" />
  </location>
  <location id="23" mapping_id="3" address="0x27b9e">
    <line function_id="9" line="135" />
  </location>
  <location id="24" mapping_id="3" address="0x27bd6">
    <line function_id="8" line="81" />
    <line function_id="9" line="138" />
  </location>
  <location id="25" mapping_id="3" address="0x27ae8">
    <line function_id="9" line="99" />
  </location>
  <location id="26" mapping_id="1" address="0x10f1">
    <line function_id="3" line="19" />
    <line function_id="4" line="31" />
  </location>
  <location id="27" mapping_id="3" address="0x27b06">
    <line function_id="9" line="99" />
  </location>
  <location id="28" mapping_id="1" address="0x10f9">
    <line function_id="3" line="19" />
    <line function_id="4" line="31" />
  </location>
  <location id="29" mapping_id="3" address="0x27c3c">
    <line function_id="8" line="87" />
    <line function_id="9" line="138" />
  </location>
  <location id="30" mapping_id="3" address="0x27be6">
    <line function_id="8" line="82" />
    <line function_id="9" line="138" />
  </location>
  <location id="31" mapping_id="1" address="0x116b">
    <line function_id="1" line="1353" />
    <line function_id="2" line="395" />
    <line function_id="3" line="20" />
    <line function_id="4" line="31" />
  </location>
  <location id="32" mapping_id="3" address="0x27d4c">
    <line function_id="9" line="126" />
  </location>
  <location id="33" mapping_id="1" address="0x1185">
    <line function_id="12" line="1336" />
    <line function_id="13" line="335" />
    <line function_id="3" line="20" />
    <line function_id="4" line="31" />
  </location>
  <location id="34" mapping_id="1" address="0x10e2">
    <line function_id="10" line="618" />
    <line function_id="11" line="626" />
    <line function_id="3" line="19" />
    <line function_id="4" line="31" />
  </location>
  <location id="35" mapping_id="1" address="0x1183">
    <line function_id="1" line="1353" />
    <line function_id="2" line="395" />
    <line function_id="3" line="20" />
    <line function_id="4" line="31" />
  </location>
  <location id="36" mapping_id="1" address="0x1173">
    <line function_id="1" line="1353" />
    <line function_id="2" line="395" />
    <line function_id="3" line="20" />
    <line function_id="4" line="31" />
  </location>
  <location id="37" mapping_id="1" address="0x11a0">
    <line function_id="3" line="19" />
    <line function_id="4" line="31" />
  </location>
  <location id="38" mapping_id="1" address="0x1177">
    <line function_id="1" line="1353" />
    <line function_id="2" line="395" />
    <line function_id="3" line="20" />
    <line function_id="4" line="31" />
  </location>
  <location id="39" mapping_id="3" address="0x27c12">
    <line function_id="8" line="91" />
    <line function_id="9" line="138" />
  </location>
  <location id="40" mapping_id="1" address="0x1163">
    <line function_id="1" line="1353" />
    <line function_id="2" line="395" />
    <line function_id="3" line="20" />
    <line function_id="4" line="31" />
  </location>
  <location id="41" mapping_id="1" address="0x1195">
    <line function_id="12" line="1336" />
    <line function_id="13" line="335" />
    <line function_id="3" line="20" />
    <line function_id="4" line="31" />
  </location>
  <sample location_ids="1 2 3 4" values="12000000 24">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="5 6 2 3 4" values="52000000 104">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="7 2 3 4" values="46000000 92">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="8 2 3 4" values="25000000 50">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="9 6 2 3 4" values="8500000 17">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="10 6 2 3 4" values="3500000 7">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="11 2 3 4" values="10500000 21">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="12 6 2 3 4" values="6000000 12">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="13 6 2 3 4" values="7000000 14">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="14 6 2 3 4" values="3500000 7">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="15 6 2 3 4" values="4500000 9">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="16 6 2 3 4" values="6500000 13">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="17 6 2 3 4" values="13000000 26">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="18 6 2 3 4" values="9000000 18">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="19 6 2 3 4" values="6500000 13">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="20 6 2 3 4" values="4500000 9">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="21 6 2 3 4" values="3500000 7">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="22 6 2 3 4" values="7000000 14">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="23 6 2 3 4" values="8000000 16">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="24 6 2 3 4" values="1500000 3">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="25 6 2 3 4" values="18000000 36">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="26 2 3 4" values="4000000 8">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="27 6 2 3 4" values="15000000 30">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="28 2 3 4" values="1000000 2">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="29 6 2 3 4" values="4000000 8">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="30 6 2 3 4" values="1500000 3">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="31 2 3 4" values="9500000 19">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="32 6 2 3 4" values="3000000 6">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="33 2 3 4" values="4000000 8">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="34 2 3 4" values="2000000 4">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="35 2 3 4" values="4000000 8">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="36 2 3 4" values="500000 1">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="37 2 3 4" values="500000 1">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="38 2 3 4" values="500000 1">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="39 6 2 3 4" values="1000000 2">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="40 2 3 4" values="500000 1">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
  <sample location_ids="41 2 3 4" values="500000 1">
    <label key="thread" str="mandelbrot" />
    <label key="tid" num="24105" />
  </sample>
</profile>
