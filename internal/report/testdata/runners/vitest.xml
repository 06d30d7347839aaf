<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="9" failures="4" errors="0" time="0.07713853">
    <testsuite name="broken.test.js" timestamp="2026-12-31T22:28:10.542Z" hostname="ci" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="broken.test.js" name="broken.test.js" time="0">
            <failure message="no database" type="Error">
Error: no database
 ❯ broken.test.js:2:32
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="cart.test.js" timestamp="2026-12-31T22:28:10.560Z" hostname="ci" tests="7" failures="3" errors="0" skipped="1" time="0.072288523">
        <testcase classname="cart.test.js" name="Cart &gt; adds an item" time="0.013514628">
            <system-out>
adding

            </system-out>
        </testcase>
        <testcase classname="cart.test.js" name="Cart &gt; with a coupon &gt; lowers the total (10%)" time="0.033295376">
            <failure message="expected 100 to be 90 // Object.is equality" type="AssertionError">
AssertionError: expected 100 to be 90 // Object.is equality

- Expected
+ Received

- 90
+ 100

 ❯ cart.test.js:7:68
            </failure>
        </testcase>
        <testcase classname="cart.test.js" name="Cart &gt; with a coupon &gt; keeps größe" time="0.000215071">
        </testcase>
        <testcase classname="cart.test.js" name="Cart &gt; syncs" time="0.007194186">
        </testcase>
        <testcase classname="cart.test.js" name="Cart &gt; ships abroad" time="0">
            <skipped/>
        </testcase>
        <testcase classname="cart.test.js" name="has no hat" time="0.001277426">
            <failure message="expected false to be true // Object.is equality" type="AssertionError">
AssertionError: expected false to be true // Object.is equality

- Expected
+ Received

- true
+ false

 ❯ cart.test.js:13:61
            </failure>
        </testcase>
        <testcase classname="cart.test.js" name="has no cap" time="0.004577981">
            <failure message="expected false to be true // Object.is equality" type="AssertionError">
AssertionError: expected false to be true // Object.is equality

- Expected
+ Received

- true
+ false

 ❯ cart.test.js:13:61
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="stock.test.js" timestamp="2026-12-31T22:28:10.638Z" hostname="ci" tests="1" failures="0" errors="0" skipped="0" time="0.004850007">
        <testcase classname="stock.test.js" name="counts" time="0.001152239">
        </testcase>
    </testsuite>
</testsuites>
