<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="6"
	failures="3"
	disabled="0"
	skipped="1"
	hostname=""
	time="0"
	timestamp="2026-12-31T22:14:02"
	>
	<testcase name="Cart.Adds" classname="Cart.Adds" time="0.00285664" status="run">
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Cart.Adds
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Cart
[ RUN      ] Cart.Adds
adding[       OK ] Cart.Adds (0 ms)
[----------] 1 test from Cart (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (0 ms total)
[  PASSED  ] 1 test.
</system-out>
	</testcase>
	<testcase name="Cart.LowersTotal" classname="Cart.LowersTotal" time="0.00286264" status="fail">
		<failure message=""/>
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Cart.LowersTotal
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Cart
[ RUN      ] Cart.LowersTotal
/src/shop/cart_test.cc:9: Failure
Expected equality of these values:
  mended ? 90 : 100
    Which is: 100
  90
[  FAILED  ] Cart.LowersTotal (0 ms)
[----------] 1 test from Cart (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (0 ms total)
[  PASSED  ] 0 tests.
[  FAILED  ] 1 test, listed below:
[  FAILED  ] Cart.LowersTotal

 1 FAILED TEST
</system-out>
	</testcase>
	<testcase name="Cart.Syncs" classname="Cart.Syncs" time="0.00255438" status="run">
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Cart.Syncs
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Cart
[ RUN      ] Cart.Syncs
[       OK ] Cart.Syncs (0 ms)
[----------] 1 test from Cart (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (0 ms total)
[  PASSED  ] 1 test.
</system-out>
	</testcase>
	<testcase name="Cart.ShipsAbroad" classname="Cart.ShipsAbroad" time="0.00264178" status="notrun">
		<skipped message="SKIP_REGULAR_EXPRESSION_MATCHED"/>
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Cart.ShipsAbroad
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Cart
[ RUN      ] Cart.ShipsAbroad
/src/shop/cart_test.cc:11: Skipped
no courier
[  SKIPPED ] Cart.ShipsAbroad (0 ms)
[----------] 1 test from Cart (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (0 ms total)
[  PASSED  ] 0 tests.
[  SKIPPED ] 1 test, listed below:
[  SKIPPED ] Cart.ShipsAbroad
</system-out>
	</testcase>
	<testcase name="sizes" classname="sizes" time="0.00239623" status="fail">
		<failure message=""/>
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Hats*
[==========] Running 2 tests from 1 test suite.
[----------] Global test environment set-up.
[----------] 2 tests from Hats/Size
[ RUN      ] Hats/Size.Fits/0
[       OK ] Hats/Size.Fits/0 (0 ms)
[ RUN      ] Hats/Size.Fits/1
/src/shop/cart_test.cc:14: Failure
Value of: mended || GetParam() &lt; 2
  Actual: false
Expected: true
[  FAILED  ] Hats/Size.Fits/1, where GetParam() = 2 (0 ms)
[----------] 2 tests from Hats/Size (0 ms total)

[----------] Global test environment tear-down
[==========] 2 tests from 1 test suite ran. (0 ms total)
[  PASSED  ] 1 test.
[  FAILED  ] 1 test, listed below:
[  FAILED  ] Hats/Size.Fits/1, where GetParam() = 2

 1 FAILED TEST
</system-out>
	</testcase>
	<testcase name="till" classname="till" time="0.00147342" status="fail">
		<failure message=""/>
		<system-out>the till is locked
</system-out>
	</testcase>
</testsuite>
