<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="Mocha Tests" time="0.068" tests="5" failures="2" skipped="1">
  <testsuite name="Root Suite" timestamp="2026-12-31T22:11:54" tests="0" time="0.000" failures="0">
  </testsuite>
  <testsuite name="Cart" timestamp="2026-12-31T22:11:54" tests="2" file="/src/shop/test/cart.js" time="0.000" failures="0">
    <testcase name="Cart adds an item" time="0.001" classname="adds an item">
    </testcase>
  </testsuite>
  <testsuite name="with a coupon" timestamp="2026-12-31T22:11:54" tests="2" file="/src/shop/test/cart.js" time="0.064" failures="1">
    <testcase name="Cart with a coupon lowers the total (10%)" time="0.001" classname="lowers the total (10%)">
      <failure message="Expected values to be strictly equal:

100 !== 90
" type="AssertionError"><![CDATA[AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:

100 !== 90

    at Context.<anonymous> (test/cart.js:7:47)
    at process.processImmediate (node:internal/timers:483:21)

      + expected - actual

      -100
      +90
      ]]></failure>
    </testcase>
    <testcase name="Cart with a coupon keeps größe" time="0.061" classname="keeps größe">
    </testcase>
  </testsuite>
  <testsuite name="Stock" timestamp="2026-12-31T22:11:54" tests="1" file="/src/shop/test/cart.js" time="0.000" failures="1">
    <testcase name="Stock &quot;before all&quot; hook for &quot;counts&quot;" time="0.000" classname="&quot;before all&quot; hook for &quot;counts&quot;">
      <failure message="no database" type="AssertionError"><![CDATA[AssertionError [ERR_ASSERTION]: no database
    at Context.<anonymous> (test/cart.js:12:23)
    at process.processImmediate (node:internal/timers:483:21)

      + expected - actual

      -false
      +true
      ]]></failure>
    </testcase>
  </testsuite>
</testsuites>