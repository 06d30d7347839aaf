<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="7" failures="2" disabled="0" errors="0" time="0" timestamp="2026-12-31T22:14:02.812" name="AllTests">
  <testsuite name="Cart" tests="4" failures="1" disabled="0" skipped="1" errors="0" time="0" timestamp="2026-12-31T22:14:02.812">
    <testcase name="Adds" file="/src/shop/cart_test.cc" line="8" status="run" result="completed" time="0" timestamp="2026-12-31T22:14:02.812" classname="Cart" />
    <testcase name="LowersTotal" file="/src/shop/cart_test.cc" line="9" status="run" result="completed" time="0" timestamp="2026-12-31T22:14:02.812" classname="Cart">
      <failure message="/src/shop/cart_test.cc:9&#x0A;Expected equality of these values:&#x0A;  mended ? 90 : 100&#x0A;    Which is: 100&#x0A;  90" type=""><![CDATA[/src/shop/cart_test.cc:9
Expected equality of these values:
  mended ? 90 : 100
    Which is: 100
  90]]></failure>
    </testcase>
    <testcase name="Syncs" file="/src/shop/cart_test.cc" line="10" status="run" result="completed" time="0" timestamp="2026-12-31T22:14:02.812" classname="Cart" />
    <testcase name="ShipsAbroad" file="/src/shop/cart_test.cc" line="11" status="run" result="skipped" time="0" timestamp="2026-12-31T22:14:02.812" classname="Cart">
      <skipped message="/src/shop/cart_test.cc:11&#x0A;no courier"><![CDATA[/src/shop/cart_test.cc:11
no courier]]></skipped>
    </testcase>
  </testsuite>
  <testsuite name="Stock" tests="1" failures="0" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-31T22:14:02.812">
    <testcase name="Counts" file="/src/shop/cart_test.cc" line="17" status="run" result="completed" time="0" timestamp="2026-12-31T22:14:02.812" classname="Stock" />
  </testsuite>
  <testsuite name="Hats/Size" tests="2" failures="1" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-31T22:14:02.812">
    <testcase name="Fits/0" value_param="1" file="/src/shop/cart_test.cc" line="14" status="run" result="completed" time="0" timestamp="2026-12-31T22:14:02.812" classname="Hats/Size" />
    <testcase name="Fits/1" value_param="2" file="/src/shop/cart_test.cc" line="14" status="run" result="completed" time="0" timestamp="2026-12-31T22:14:02.812" classname="Hats/Size">
      <failure message="/src/shop/cart_test.cc:14&#x0A;Value of: mended || GetParam() &lt; 2&#x0A;  Actual: false&#x0A;Expected: true" type=""><![CDATA[/src/shop/cart_test.cc:14
Value of: mended || GetParam() < 2
  Actual: false
Expected: true]]></failure>
    </testcase>
  </testsuite>
</testsuites>
