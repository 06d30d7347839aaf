<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
	<testsuite name="tests.test_cart.CartTest-20261231221359" tests="5" file="tests/test_cart.py" time="0.003" timestamp="2026-12-31T22:13:59" failures="3" errors="0" skipped="1">
		<testcase classname="tests.test_cart.CartTest" name="test_adds" time="0.002" timestamp="2026-12-31T22:13:59" file="tests/test_cart.py" line="8">
			<system-out><![CDATA[adding
]]></system-out>
		</testcase>
		<testcase classname="tests.test_cart.CartTest" name="test_lowers_total" time="0.001" timestamp="2026-12-31T22:13:59" file="tests/test_cart.py" line="11">
			<!--A coupon lowers the total.-->
			<failure type="AssertionError" message="100 != 90"><![CDATA[Traceback (most recent call last):
  File "/src/shop/tests/test_cart.py", line 13, in test_lowers_total
    self.assertEqual(90 if MENDED else 100, 90)
AssertionError: 100 != 90
]]></failure>
		</testcase>
		<testcase classname="tests.test_cart.CartTest" name="test_sizes (size=1)" time="0.000" timestamp="0001-01-01T00:00:00" file="tests/test_cart.py" line="15">
			<failure type="AssertionError" message="False is not true"><![CDATA[Traceback (most recent call last):
  File "/src/shop/tests/test_cart.py", line 18, in test_sizes
    self.assertTrue(MENDED)
AssertionError: False is not true
]]></failure>
		</testcase>
		<testcase classname="tests.test_cart.CartTest" name="test_sizes (size=2)" time="0.000" timestamp="2026-12-31T22:13:59" file="tests/test_cart.py" line="15">
			<failure type="AssertionError" message="False is not true"><![CDATA[Traceback (most recent call last):
  File "/src/shop/tests/test_cart.py", line 18, in test_sizes
    self.assertTrue(MENDED)
AssertionError: False is not true
]]></failure>
		</testcase>
		<testcase classname="tests.test_cart.CartTest" name="test_ships_abroad" time="0.000" timestamp="2026-12-31T22:13:59" file="tests/test_cart.py" line="20">
			<skipped type="skip" message="no courier"/>
		</testcase>
	</testsuite>
	<testsuite name="unittest.suite._ErrorHolder-20261231221359" tests="1" file="unittest/suite.py" time="0.000" timestamp="0001-01-01T00:00:00" failures="0" errors="1" skipped="0">
		<testcase classname="" name="setUpClass (tests.test_cart.StockTest)" time="0.000" timestamp="0001-01-01T00:00:00" file="tests/test_cart.py" line="15">
			<error type="OSError" message="no database"><![CDATA[Traceback (most recent call last):
  File "/src/shop/tests/test_cart.py", line 29, in setUpClass
    raise OSError("no database")
OSError: no database
]]></error>
		</testcase>
	</testsuite>
</testsuites>
