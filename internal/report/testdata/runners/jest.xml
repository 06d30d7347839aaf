<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="7" failures="2" errors="0" time="1.669">
  <testsuite name="Cart" errors="0" failures="2" skipped="1" timestamp="2026-12-31T22:11:40" time="0.847" tests="6">
    <testcase classname="Cart adds an item" name="Cart adds an item" time="0.012">
    </testcase>
    <testcase classname="Cart with a coupon lowers the total (10%)" name="Cart with a coupon lowers the total (10%)" time="0.007">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 90
Received: 100
    at Object.toBe (/src/shop/cart.test.js:7:68)
    at Promise.finally.completed (/src/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/src/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/src/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/src/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/src/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/src/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/src/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/src/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/src/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/src/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/src/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/src/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/src/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/src/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/src/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/src/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="Cart with a coupon keeps größe" name="Cart with a coupon keeps größe" time="0.008">
    </testcase>
    <testcase classname="Cart syncs" name="Cart syncs" time="0.006">
    </testcase>
    <testcase classname="Cart ships abroad" name="Cart ships abroad" time="0">
      <skipped/>
    </testcase>
    <testcase classname=" is empty at first" name=" is empty at first" time="0.015">
      <failure>Error: expect(received).toEqual(expected) // deep equality

- Expected  - 1
+ Received  + 3

- Array []
+ Array [
+   &quot;hat&quot;,
+ ]
    at Object.toEqual (/src/shop/cart.test.js:13:63)
    at Promise.finally.completed (/src/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/src/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/src/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/src/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/src/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/src/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/src/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/src/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/src/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/src/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/src/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/src/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
  </testsuite>
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2026-12-31T22:11:41" time="0.14" tests="1">
    <testcase classname=" counts" name=" counts" time="0.007">
    </testcase>
  </testsuite>
</testsuites>