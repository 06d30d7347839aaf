<testsuite name="Mocha Tests" tests="4" failures="0" errors="2" skipped="0" timestamp="Thu, 31 Dec 2026 22:11:54 GMT" time="0.068">
<testcase classname="Cart" name="adds an item" file="/src/shop/test/cart.js" time="0.001"/>
<testcase classname="Cart" name="ships abroad" file="/src/shop/test/cart.js" time="0"><skipped/></testcase>
<testcase classname="Cart with a coupon" name="lowers the total (10%)" file="/src/shop/test/cart.js" time="0.002"><failure>Expected values to be strictly equal:

100 !== 90


      + expected - actual

      -100
      +90
      
AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:

100 !== 90

    at Context.&#x3C;anonymous&#x3E; (test/cart.js:7:47)
    at process.processImmediate (node:internal/timers:483:21)</failure></testcase>
<testcase classname="Cart with a coupon" name="keeps gr&#xF6;&#xDF;e" file="/src/shop/test/cart.js" time="0.061"/>
<testcase classname="Stock" name="&#x22;before all&#x22; hook for &#x22;counts&#x22;" file="/src/shop/test/cart.js" time="0"><failure>no database

      + expected - actual

      -false
      +true
      
AssertionError [ERR_ASSERTION]: no database
    at Context.&#x3C;anonymous&#x3E; (test/cart.js:12:23)
    at process.processImmediate (node:internal/timers:483:21)</failure></testcase>
</testsuite>
